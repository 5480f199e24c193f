// Runs every test. Its argument is a folder that it may write to.

#include "check.h"

wavesym_error error;

bool is(wavesym_str text, const char *expected) {
    return text.length == strlen(expected) && memcmp(text.data, expected, text.length) == 0;
}

bool has_text(const wavesym_instruction *instruction, const char *expected) {
    char text[WAVESYM_TEXT_CAPACITY];
    return wavesym_instruction_text(instruction, text, sizeof text) == strlen(expected) &&
           strcmp(text, expected) == 0;
}

wavesym_module *open_module(const char *path) {
    wavesym_module *module = wavesym_module_open(path, NULL, &error);
    CHECK(module);
    return module;
}

void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    rewind(file);
    void *bytes = malloc(*size);
    CHECK(bytes && fread(bytes, 1, *size, file) == *size && fclose(file) == 0);
    return bytes;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    test_rules();
    test_decoder();
    test_module();
    test_catalog();
    test_funcmap();
    test_space();
    test_recorder(argv[1]);
    return 0;
}
