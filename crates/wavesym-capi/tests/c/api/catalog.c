// Containers.

#include "check.h"

#define LIBRARY "fixtures/containers/libimage.so"

static void a_library(void) {
    wavesym_options options = WAVESYM_INIT(wavesym_options);
    options.threads = 2;
    wavesym_catalog *catalog = wavesym_catalog_open(LIBRARY, &options, &error);
    wavesym_catalog_entry entry = WAVESYM_INIT(wavesym_catalog_entry);
    size_t count, size;
    OK(wavesym_catalog_entries(catalog, NULL, NULL, 0, &count, &error));
    CHECK(count == 7 && wavesym_catalog_problem(catalog, 0, NULL, 0) == 0);
    FAILS(wavesym_catalog_entries(catalog, "gfx803", NULL, 0, NULL, &error), NOT_FOUND, "gfx942");
    OK(wavesym_catalog_entries(catalog, "gfx942:xnack-", &entry, 1, &count, &error));
    CHECK(count == 1 && entry.kind == WAVESYM_CODE_KIND_OBJECT);

    char *expected = read_file(IMAGE, &size), *copy = malloc(entry.size), text[4096];
    OK(wavesym_catalog_read(catalog, entry.index, copy, entry.size, &error));
    CHECK(entry.size == size && memcmp(copy, expected, size) == 0);
    FAILS(wavesym_catalog_read(catalog, entry.index, copy, size - 1, &error), BUFFER_TOO_SMALL,
          "10944");
    free(copy);
    free(expected);

    CHECK(wavesym_catalog_target(catalog, entry.index, text, sizeof text) &&
          !strcmp(text, "gfx942"));
    CHECK(wavesym_catalog_source(catalog, entry.index, text, sizeof text) &&
          !strcmp(text, LIBRARY));
    CHECK(wavesym_catalog_uri(catalog, entry.index, text, sizeof text));
    wavesym_module *plain = wavesym_module_from_uri(text, NULL, &error);
    CHECK(wavesym_module_target(plain, text, sizeof text) && !strcmp(text, "gfx942"));
    wavesym_module_free(plain);

    CHECK(wavesym_catalog_uri(catalog, 6, text, sizeof text) == 0);
    NO_HANDLE(wavesym_catalog_module(catalog, SIZE_MAX, &error), NOT_FOUND, "from 0 to 6");
    wavesym_module *compressed = wavesym_catalog_module(catalog, 6, &error);
    wavesym_catalog_free(catalog);
    CHECK(wavesym_module_target(compressed, text, sizeof text) && !strcmp(text, "gfx900"));
    wavesym_module_free(compressed);
}

static void bitcode(void) {
    size_t size;
    void *bytes = read_file("fixtures/containers/launch-rdc.o", &size);
    wavesym_catalog *catalog = wavesym_catalog_from_bytes(bytes, size, NULL, &error);
    free(bytes);
    wavesym_catalog_entry entries[4] = {WAVESYM_INIT(wavesym_catalog_entry)};
    OK(wavesym_catalog_entries(catalog, NULL, entries, LENGTH(entries), NULL, &error));
    CHECK(entries[0].kind == WAVESYM_CODE_KIND_BITCODE);
    NO_HANDLE(wavesym_catalog_module(catalog, 0, &error), UNSUPPORTED, "bitcode");
    wavesym_catalog_free(catalog);
}

void test_catalog(void) {
    a_library();
    bitcode();
    NO_HANDLE(wavesym_catalog_open("fixtures/host/pie", NULL, &error), NOT_FOUND, "no GPU code");
}
