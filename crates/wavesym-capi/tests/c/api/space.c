// The address space.

#include "check.h"

#include <unistd.h>

#define BASE 0x7f0000000000

static wavesym_site site;

static wavesym_status resolve(const wavesym_view *view, uint64_t id, uint64_t offset) {
    static wavesym_frame frames[8];
    site = WAVESYM_INIT(wavesym_site);
    frames[0] = WAVESYM_INIT(wavesym_frame);
    wavesym_view_resolve(view, &(wavesym_pc){id, offset}, 1, &site, frames, 8, NULL, &error);
    return site.status;
}

static void queries(const wavesym_view *view) {
    OK(resolve(view, 0, BASE + 0x1b60));
    CHECK(site.object_id == 1 && site.elf_address == 0x1b60 && site.frames[2].line == 7);
    OK(resolve(view, 1, 0x1b60));
    CHECK(site.address == BASE + 0x1b60 && site.symbol_offset == 0x60);
    wavesym_instruction instruction = WAVESYM_INIT(wavesym_instruction);
    OK(wavesym_site_instruction(&site, &instruction, &error));
    CHECK(has_text(&instruction, "v_fmac_f32_e32 v4, s4, v0"));
    CHECK(resolve(view, 9, 0) == WAVESYM_STATUS_NOT_FOUND && SAYS(INCOMPLETE, "id 9"));
    CHECK(resolve(view, 1, 0) == WAVESYM_STATUS_NOT_CODE);

    wavesym_pc pcs[] = {{0, 64}, {0, BASE + 0x1b60}};
    FAILS(wavesym_view_translate(view, pcs, 2, &error), INCOMPLETE, "0x40");
    CHECK(pcs[0].object_id == 0 && pcs[0].offset == 64);
    CHECK(pcs[1].object_id == 1 && pcs[1].offset == 0x1b60);

    wavesym_function functions[4] = {WAVESYM_INIT(wavesym_function)};
    OK(wavesym_view_functions(view, 1, functions, 4, NULL, &error));
    CHECK(is(functions[2].name, "brightness") && functions[2].address == BASE + 0x1c00);
    wavesym_object object = WAVESYM_INIT(wavesym_object);
    OK(wavesym_view_objects(view, &object, 1, NULL, &error));
    CHECK(object.id == 1 && object.base == BASE && object.size == 0x4211 && object.delta == BASE);
}

static void a_life(void) {
    wavesym_space *space = wavesym_space_new(NULL, &error);
    wavesym_load load = WAVESYM_INIT(wavesym_load);
    FAILS(wavesym_space_load(space, &load, NULL, NULL, 0, NULL, &error), INVALID_ARGUMENT, "id 0");
    load.id = 1, load.base = BASE, load.size = 0x4211;
    FAILS(wavesym_space_load(space, &load, NULL, NULL, 0, NULL, &error), INVALID_ARGUMENT,
          "no image");
    void *image = read_file(IMAGE, &load.image_size);
    load.image = image;
    OK(wavesym_space_load(space, &load, NULL, NULL, 0, NULL, &error));
    free(image);
    wavesym_view *first = wavesym_space_snapshot(space, &error);

    // The same object again, over the first, and with a delta that is not its base.
    wavesym_module *module = wavesym_view_module(first, 1, &error);
    wavesym_object displaced = WAVESYM_INIT(wavesym_object);
    const int64_t delta = BASE - 0x1000;
    load.id = 2, load.delta = &delta, load.image = NULL, load.image_size = 0;
    size_t count;
    OK(wavesym_space_load(space, &load, module, &displaced, 1, &count, &error));
    wavesym_module_free(module);
    CHECK(count == 1 && displaced.id == 1);
    CHECK(wavesym_space_unload(space, 2) && !wavesym_space_unload(space, 2));
    CHECK(wavesym_space_forget(space, 1) && !wavesym_space_forget(space, 1));
    wavesym_view *second = wavesym_space_snapshot(space, &error);
    OK(resolve(second, 2, 0xb60));
    CHECK(site.elf_address == 0x1b60 && resolve(second, 1, 0x1b60) == WAVESYM_STATUS_NOT_FOUND);
    CHECK(resolve(second, 0, BASE + 0xb60) == WAVESYM_STATUS_NOT_FOUND);
    wavesym_view_free(second);

    load.uri = "file:///missing.co";
    FAILS(wavesym_space_load(space, &load, NULL, NULL, 0, NULL, &error), IO, "/missing.co");
    wavesym_space_clear(space);
    CHECK(!wavesym_space_forget(space, 2));
    wavesym_space_free(space);
    queries(first);
    wavesym_view_free(first);
}

static void host_code(void) {
    wavesym_options options = WAVESYM_INIT(wavesym_options);
    options.flags = WAVESYM_MAP_FILES;
    wavesym_space *space = wavesym_space_new(&options, &error);
    CHECK(wavesym_space_load_process(space, (uint32_t)getpid(), &error) <=
          WAVESYM_STATUS_INCOMPLETE);
    wavesym_view *view = wavesym_space_snapshot(space, &error);
    OK(resolve(view, 0, (uintptr_t)test_space));
    CHECK(is(site.symbol, "test_space") && site.frame_count == 1 && site.gpu_code == NULL);
    NO_HANDLE(wavesym_view_module(view, site.object_id, &error), UNSUPPORTED, "host code");
    wavesym_view_free(view);
    wavesym_space_free(space);
}

void test_space(void) {
    a_life();
    host_code();
}
