// One code object, held against what LLVM's tools say of it.

#include "check.h"

#include <inttypes.h>

#define TEXT(string) (int)(string).length, (string).data

// Prints an address's line as fixtures/expected has it.
static void print_line(const wavesym_module *module, uint64_t address, char *line) {
    wavesym_site site = WAVESYM_INIT(wavesym_site);
    wavesym_frame frames[8] = {WAVESYM_INIT(wavesym_frame)};
    wavesym_instruction instruction = WAVESYM_INIT(wavesym_instruction);
    OK(wavesym_module_lookup(module, &address, 1, &site, frames, LENGTH(frames), NULL, &error));
    OK(wavesym_site_instruction(&site, &instruction, &error));

    line += sprintf(line, "0x%" PRIx64 "\t%" PRIu32 "\t%.*s\t%" PRIu64 "\t", site.elf_address,
                    instruction.size, TEXT(site.symbol), site.symbol_offset);
    line += wavesym_instruction_text(&instruction, line, WAVESYM_TEXT_CAPACITY);
    for (uint32_t depth = 0; depth < site.frame_count; depth++) {
        const wavesym_frame *frame = &site.frames[depth];
        line += sprintf(line, "\t%.*s %.*s:%" PRIu32 ":%" PRIu32, TEXT(frame->linkage_name),
                        TEXT(frame->file), frame->line, frame->column);
    }
    strcpy(line, "\n");
}

static void equals_llvm(const char *name) {
    char path[256], expected[4096], ours[4096];
    sprintf(path, "fixtures/objects/%s", name);
    wavesym_module *module = open_module(path);
    sprintf(path, "fixtures/expected/%s.tsv", name);
    FILE *file = fopen(path, "r");
    CHECK(file);
    int lines = 0;
    for (; fgets(expected, sizeof expected, file); lines++) {
        print_line(module, strtoull(expected, NULL, 16), ours);
        CHECK(strcmp(ours, expected) == 0 || !fprintf(stderr, "ours: %sLLVM: %s", ours, expected));
    }
    CHECK(lines > 10 && fclose(file) == 0);
    wavesym_module_free(module);
}

static void batches(const wavesym_module *module) {
    const uint64_t addresses[] = {0x1b60, 0x1b62, 0x10, 0x1b00};
    wavesym_site sites[4] = {WAVESYM_INIT(wavesym_site)};
    wavesym_frame frames[5] = {WAVESYM_INIT(wavesym_frame)};
    size_t count;
    FAILS(wavesym_module_lookup(module, addresses, 4, sites, frames, 5, &count, &error), INCOMPLETE,
          "0x1b62 is not a multiple of 4, so no instruction starts there (and 1 more)");
    CHECK(count == 5 && sites[0].frames == frames && sites[3].frames == frames + 3);
    CHECK(is(sites[0].function, "fade(float*, float const*, float, int)"));
    CHECK(is(frames[0].function, "float blend::mad<float>(float, float, float)"));
    CHECK(sites[1].status == WAVESYM_STATUS_NOT_CODE && is(sites[1].symbol, ""));

    wavesym_instruction around[4] = {WAVESYM_INIT(wavesym_instruction)};
    FAILS(wavesym_site_instruction(&sites[1], around, &error), UNSUPPORTED, "not in GPU code");
    OK(wavesym_site_context(&sites[0], 2, 1, around, 4, &count, &error));
    CHECK(count == 4 && around[2].address == 0x1b60 && around[3].address == 0x1b64);
    OK(wavesym_site_context(&sites[0], SIZE_MAX, SIZE_MAX, NULL, 0, &count, &error));
    size_t whole;
    FAILS(wavesym_module_disassemble(module, 0x1b60, around, 4, &whole, &error), BUFFER_TOO_SMALL,
          "4");
    CHECK(whole == count && has_text(&around[2], "s_waitcnt lgkmcnt(0)"));

    FAILS(wavesym_module_lookup(module, addresses, 4, sites, frames, 4, &count, &error),
          BUFFER_TOO_SMALL, "needs 5");
    CHECK(sites[0].frame_count == 3 && sites[3].status == WAVESYM_STATUS_BUFFER_TOO_SMALL);
    CHECK(sites[3].frame_count == 0 && is(sites[3].symbol, "_Z4fadePfPKffi"));

    OK(wavesym_module_lookup(module, addresses, 1, sites, NULL, 0, NULL, &error));
    CHECK(sites[0].status == WAVESYM_STATUS_OK && sites[0].frame_count == 0);
    OK(wavesym_module_lookup(module, NULL, 0, NULL, NULL, 0, NULL, &error));
}

static void inside_an_instruction(const wavesym_module *module) {
    wavesym_site site = WAVESYM_INIT(wavesym_site);
    wavesym_instruction instruction = WAVESYM_INIT(wavesym_instruction);
    OK(wavesym_module_lookup(module, &(uint64_t){0x1b04}, 1, &site, NULL, 0, NULL, &error));
    OK(wavesym_site_instruction(&site, &instruction, &error));
    CHECK(instruction.address == 0x1b00);
    CHECK(has_text(&instruction, "s_load_dwordx2 s[4:5], s[0:1], 0x10"));
}

// Frees the module.
static bool starts_with_incomplete_frames(wavesym_module *module) {
    wavesym_site site = WAVESYM_INIT(wavesym_site);
    wavesym_frame frames[8] = {WAVESYM_INIT(wavesym_frame)};
    OK(wavesym_module_lookup(module, &(uint64_t){0}, 1, &site, frames, 8, NULL, &error));
    CHECK(site.frame_count > 0);
    wavesym_module_free(module);
    return site.frames_incomplete;
}

// Only an object that is opened by its path finds the .dwo file beside it.
static void split_debug_info(void) {
    const char *path = "fixtures/host/threshold.o";
    size_t size;
    void *image = read_file(path, &size);
    CHECK(starts_with_incomplete_frames(wavesym_module_from_bytes(image, size, NULL, &error)));
    CHECK(!starts_with_incomplete_frames(open_module(path)));
    free(image);
}

static void facts(const wavesym_module *module) {
    wavesym_module_info info = WAVESYM_INIT(wavesym_module_info);
    OK(wavesym_module_describe(module, &info, &error));
    CHECK(info.image_size == 10944 && memcmp(info.image, "\177ELF", 4) == 0 && info.has_debug_info);
    CHECK(info.load_start == 0 && info.load_size == 0x4211 && info.version == 6);

    wavesym_function function = WAVESYM_INIT(wavesym_function);
    OK(wavesym_module_find_function(module, "brightness.kd", &function, &error));
    CHECK(function.address == 0x1c00);
    FAILS(wavesym_module_find_function(module, "gloom", &function, &error), NOT_FOUND, "gloom");
    FAILS(wavesym_module_disassemble(module, 0x10, NULL, 0, NULL, &error), NOT_FOUND, "0x10");

    char name[32];
    CHECK(wavesym_demangle("_Z5clampf", name, sizeof name) && strcmp(name, "clamp(float)") == 0);
}

static void kernels(void) {
    wavesym_module *module = open_module("fixtures/kernels/occupancy-gfx942.co");
    wavesym_kernel all[64] = {WAVESYM_INIT(wavesym_kernel)};
    size_t count;
    OK(wavesym_module_kernels(module, all, LENGTH(all), &count, &error));
    FILE *file = fopen("fixtures/expected/kernels/occupancy-gfx942.tsv", "r");
    char expected[256], ours[256];
    CHECK(file && count > 5 && fgets(expected, sizeof expected, file));
    for (const wavesym_kernel *k = all; k < all + count; k++) {
        const uint64_t figures[] = {k->wave_size, k->vgprs,         k->agprs,
                                    k->sgprs,     k->vgpr_spills,   k->sgpr_spills,
                                    k->lds_bytes, k->scratch_bytes, k->waves_per_simd};
        char *end = ours + sprintf(ours, "%.*s", TEXT(k->symbol));
        for (size_t index = 0; index < LENGTH(figures); index++) {
            end += sprintf(end, "\t%" PRIu64, figures[index]);
        }
        strcpy(end, "\n");
        CHECK(k->has_metadata && fgets(expected, sizeof expected, file) && !strcmp(ours, expected));
    }
    CHECK(!fgets(expected, sizeof expected, file) && fclose(file) == 0);
    wavesym_module_free(module);
}

void test_module(void) {
    equals_llvm("image-gfx942.co");
    equals_llvm("image-gfx1201.co");
    equals_llvm("mixed-waves-gfx1100.co");
    kernels();
    split_debug_info();

    size_t size;
    void *image = read_file(IMAGE, &size);
    wavesym_module *module = wavesym_module_from_bytes(image, size, NULL, &error);
    NO_HANDLE(wavesym_module_from_bytes(image, 40, NULL, &error), BAD_INPUT, "");
    free(image);
    batches(module);
    inside_an_instruction(module);
    facts(module);
    wavesym_module_free(module);

    NO_HANDLE(wavesym_module_open("missing.co", NULL, &error), IO, "cannot read missing.co");
    NO_HANDLE(wavesym_module_from_uri("memory://1#offset=16&size=16", NULL, &error),
              INVALID_ARGUMENT, "a process's memory");
}
