// Funcmaps and marker words.

#include "check.h"

static void of_a_module(void) {
    wavesym_module *module = open_module("fixtures/traces/run/77_gfx942_code_object_id_2.out");
    wavesym_funcmap *funcmap = wavesym_module_funcmap(module, &error);
    wavesym_module_free(module);

    wavesym_funcmap_entry entries[8] = {WAVESYM_INIT(wavesym_funcmap_entry)};
    size_t count;
    OK(wavesym_funcmap_entries(funcmap, entries, LENGTH(entries), &count, &error));
    CHECK(count == 7 && wavesym_funcmap_wave_size(funcmap) == 64);
    CHECK(is(entries[0].name, "blur") && is(entries[0].location, "fixtures/src/traced.hip:26"));
    CHECK(entries[0].id == 1 && entries[0].address == 0x1700);
    CHECK(entries[1].address == WAVESYM_UNKNOWN);
    CHECK(entries[2].kind == WAVESYM_FUNCMAP_KIND_KERNEL && entries[2].id == WAVESYM_UNKNOWN);
    OK(wavesym_funcmap_find(funcmap, 4, entries, 1, &count, &error));
    CHECK(count == 1 && entries[0].kind == WAVESYM_FUNCMAP_KIND_POINT && entries[0].payload == 1);
    OK(wavesym_funcmap_find(funcmap, 99, entries, 1, &count, &error));
    CHECK(count == 0);
    wavesym_funcmap_free(funcmap);

    module = open_module(IMAGE);
    NO_HANDLE(wavesym_module_funcmap(module, &error), NOT_FOUND, "not instrumented");
    wavesym_module_free(module);
}

static void markers(void) {
    const char section[] = "M:shader_clock_bits=12;shader_clock_shift=4\nU:3:load\nU:x:bad\n";
    wavesym_funcmap *funcmap = wavesym_funcmap_parse(section, sizeof section, &error);
    char text[128];
    CHECK(wavesym_funcmap_warning(funcmap, 0, text, sizeof text) && strstr(text, "row 3"));
    CHECK(wavesym_funcmap_warning(funcmap, 1, text, sizeof text) == 0);

    const uint32_t words[] = {0xabcu << 20 | 3 << 2 | 2, 1, 1u << 20 | 5 << 2};
    wavesym_marker read[3] = {WAVESYM_INIT(wavesym_marker)};
    OK(wavesym_funcmap_read_markers(funcmap, words, 3, false, read, &error));
    CHECK(read[0].id == 3 && read[0].enter && !read[0].exit && read[0].clock == 0xabc0);
    CHECK(read[1].exit && !read[1].enter && read[1].has_clock);
    CHECK(read[2].id == (1u << 18 | 5) && !read[2].has_clock);
    OK(wavesym_funcmap_read_markers(funcmap, words, 3, true, read, &error));
    CHECK(read[0].id == 3 && !read[0].has_clock && read[2].id == 5);
    wavesym_funcmap_free(funcmap);
}

void test_funcmap(void) {
    of_a_module();
    markers();
}
