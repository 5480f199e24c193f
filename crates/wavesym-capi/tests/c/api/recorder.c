// The recorder, and recordings.

#include "check.h"

#define BASE 0x7f0000000000

// Objects 1 and 2 hold one range in turn, from times 100 and 300. Only 1 is given its image at
// once.
static wavesym_recording *record(void) {
    wavesym_recorder *recorder = wavesym_recorder_new(WAVESYM_COPY_MEMORY, NULL, &error);
    wavesym_capture_free(wavesym_recorder_start(recorder, &error));
    wavesym_capture *capture = wavesym_recorder_start(recorder, &error);

    size_t size;
    void *image = read_file(IMAGE, &size);
    wavesym_load load = WAVESYM_INIT(wavesym_load);
    load.id = 1, load.base = BASE, load.size = 0x4211, load.image = image, load.image_size = size;
    load.uri = "memory://4711#offset=0x1000&size=10944";
    OK(wavesym_recorder_load(recorder, &load, 100, &error));
    CHECK(wavesym_recorder_unload(recorder, 1, 200) && !wavesym_recorder_unload(recorder, 1, 200));

    load.id = 2, load.image = NULL, load.image_size = 0;
    FAILS(wavesym_recorder_load(recorder, &load, 300, &error), INCOMPLETE, "was not copied");
    FAILS(wavesym_recorder_raise(recorder, WAVESYM_COPY_ALL, &error), INCOMPLETE, "was not copied");
    FAILS(wavesym_recorder_supply(recorder, 3, image, size, &error), NOT_FOUND, "id 3");
    OK(wavesym_recorder_supply(recorder, 2, image, size, &error));
    OK(wavesym_recorder_raise(recorder, WAVESYM_COPY_ALL, &error));
    free(image);
    wavesym_recording *captured = wavesym_recorder_stop(recorder, capture, &error);

    CHECK(wavesym_recorder_unload_at(recorder, BASE + 8, 400));
    wavesym_recorder_forget_unloaded(recorder);
    wavesym_recording *rest = wavesym_recorder_recording(recorder, &error);
    OK(wavesym_recording_records(rest, NULL, 0, &size, &error));
    CHECK(size == 0);
    wavesym_recording_free(rest);
    wavesym_recorder_free(recorder);
    return captured;
}

// A file that was not copied is looked for where the rules say that it is now.
static void moved(const char *folder) {
    const char *uri = "file:///proc/self/cwd/" IMAGE;
    wavesym_recorder *recorder = wavesym_recorder_new(WAVESYM_COPY_NONE, NULL, &error);
    wavesym_load load = {.struct_size = sizeof load, .id = 1, .base = BASE, .size = 1, .uri = uri};
    OK(wavesym_recorder_load(recorder, &load, 0, &error));
    wavesym_recording *recording = wavesym_recorder_recording(recorder, &error);
    OK(wavesym_recording_save(recording, folder, &error));
    wavesym_recording_free(recording);
    wavesym_recorder_free(recorder);

    const char *remap = "/proc/self/cwd=/moved";
    wavesym_options options = {.struct_size = sizeof options, .remap = &remap, .remap_count = 1};
    recording = wavesym_recording_open(folder, &options, &error);
    NO_HANDLE(wavesym_recording_module(recording, 0, &error), UNAVAILABLE, "/moved/" IMAGE);
    wavesym_recording_free(recording);
}

void test_recorder(const char *folder) {
    moved(folder);
    NO_HANDLE(wavesym_recorder_new(3, NULL, &error), INVALID_ARGUMENT, "mode is 3");
    wavesym_recording *recording = record();
    OK(wavesym_recording_save(recording, folder, &error));
    wavesym_recording_free(recording);
    recording = wavesym_recording_open(folder, NULL, &error);

    wavesym_record records[2] = {WAVESYM_INIT(wavesym_record)};
    OK(wavesym_recording_records(recording, records, 2, NULL, &error));
    CHECK(records[0].loaded_at == 100 && records[0].unloaded_at == 200 && records[0].base == BASE);
    CHECK(records[1].id == 2 && records[1].unloaded_at == WAVESYM_UNKNOWN && records[1].is_copied);
    CHECK(is(records[1].uri, "memory://4711#offset=0x1000&size=10944"));

    const wavesym_pc pcs[] = {{0, BASE + 0x1b60}, {0, BASE + 0x1b60}, {0, BASE + 0x1b60}};
    const uint64_t times[] = {150, 250, 350};
    wavesym_site sites[3] = {WAVESYM_INIT(wavesym_site)};
    wavesym_frame frames[6] = {WAVESYM_INIT(wavesym_frame)};
    FAILS(wavesym_recording_resolve(recording, pcs, times, 3, sites, frames, 6, NULL, &error),
          INCOMPLETE, "at time 250");
    CHECK(sites[0].object_id == 1 && sites[1].status == WAVESYM_STATUS_NOT_FOUND);
    CHECK(sites[2].object_id == 2 && sites[2].frames[0].line == 8);
    FAILS(wavesym_recording_resolve(recording, pcs, NULL, 1, sites, NULL, 0, NULL, &error),
          INCOMPLETE, "give a time");
    CHECK(sites[0].status == WAVESYM_STATUS_AMBIGUOUS);

    NO_HANDLE(wavesym_recording_module(recording, 2, &error), NOT_FOUND, "no record 2");
    wavesym_module *module = wavesym_recording_module(recording, 1, &error);
    wavesym_recording_free(recording);
    CHECK(wavesym_module_target(module, NULL, 0) == strlen("gfx942"));
    wavesym_module_free(module);
}
