// The rules at the top of the header.

#include "check.h"

static void nulls(void) {
    NO_HANDLE(wavesym_module_open(NULL, NULL, &error), INVALID_ARGUMENT, "path is NULL");
    NO_HANDLE(wavesym_module_from_bytes(NULL, 9, NULL, &error), INVALID_ARGUMENT, "image is NULL");
    NO_HANDLE(wavesym_space_snapshot(NULL, &error), INVALID_ARGUMENT, "space is NULL");
    FAILS(wavesym_module_functions(NULL, NULL, 0, NULL, &error), INVALID_ARGUMENT,
          "module is NULL");
    CHECK(wavesym_module_open("missing", NULL, NULL) == NULL && !wavesym_space_unload(NULL, 1));
    wavesym_module_free(NULL);
    wavesym_view_free(NULL);
}

static void text(const wavesym_module *module) {
    char buffer[8] = "-------";
    CHECK(wavesym_module_target(module, NULL, 0) == 6);
    CHECK(wavesym_module_target(module, buffer, 4) == 6 && memcmp(buffer, "gfx\0---", 8) == 0);
    CHECK(wavesym_module_target(module, buffer, 7) == 6 && strcmp(buffer, "gfx942") == 0);
    CHECK(wavesym_module_target(NULL, buffer, sizeof buffer) == 0 && buffer[0] == 0);
}

static void lists_and_sizes(const wavesym_module *module) {
    size_t count = 99;
    OK(wavesym_module_functions(module, NULL, 0, &count, &error));
    CHECK(count == 4);

    // As a program built with a later header would have it.
    struct {
        wavesym_function known;
        uint64_t newer[2];
    } later[3];
    memset(later, 0xee, sizeof later);
    later[0].known.struct_size = sizeof *later;
    FAILS(wavesym_module_functions(module, &later[0].known, 2, &count, &error), BUFFER_TOO_SMALL,
          "room for 2, and needs 4");
    CHECK(count == 4 && is(later[1].known.name, "tone_curve(float)"));
    CHECK(later[1].known.struct_size == sizeof *later && later[1].newer[1] == 0);
    CHECK(later[2].known.address == 0xeeeeeeeeeeeeeeee);

    const size_t wrong[] = {0, sizeof(wavesym_function) - 8, sizeof(wavesym_function) + 1,
                            SIZE_MAX};
    for (size_t index = 0; index < LENGTH(wrong); index++) {
        later[0].known.struct_size = wrong[index];
        FAILS(wavesym_module_functions(module, &later[0].known, 1, &count, &error),
              INVALID_ARGUMENT, "WAVESYM_INIT(wavesym_function)");
        CHECK(count == 0);
    }
}

static void options(void) {
    struct {
        wavesym_options known;
        uint64_t newer;
    } later = {{.struct_size = sizeof later, .flags = WAVESYM_MAP_FILES}, 0};
    wavesym_module *module = wavesym_module_open(IMAGE, &later.known, &error);
    CHECK(module);
    wavesym_module_free(module);
    later.newer = 1;
    NO_HANDLE(wavesym_module_open(IMAGE, &later.known, &error), INVALID_ARGUMENT, "newer wavesym");

    wavesym_limit limit = {"read_size", 100};
    wavesym_options options = WAVESYM_INIT(wavesym_options);
    options.limits = &limit;
    options.limit_count = 1;
    NO_HANDLE(wavesym_module_open(IMAGE, &options, &error), BAD_INPUT, "read_size limit of 100");
    limit.name = "speed";
    NO_HANDLE(wavesym_module_open(IMAGE, &options, &error), INVALID_ARGUMENT, "called speed");
    options.flags = 64;
    NO_HANDLE(wavesym_module_open(IMAGE, &options, &error), INVALID_ARGUMENT, "flags 0x40");
}

void test_rules(void) {
    int major, minor;
    CHECK(sscanf(wavesym_version(), "%d.%d", &major, &minor) == 2);
    CHECK(major == WAVESYM_VERSION_MAJOR && minor == WAVESYM_VERSION_MINOR);

    wavesym_module *module = open_module(IMAGE);
    nulls();
    text(module);
    lists_and_sizes(module);
    options();
    wavesym_module_free(module);
}
