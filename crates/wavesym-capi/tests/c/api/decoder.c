// Decoding bare bytes. The encodings are llvm-mc's.

#include "check.h"

static wavesym_operand operands[16];

// Decodes one instruction, and gives how many operands it has.
static size_t decode(const char *target, const uint8_t *bytes, size_t size, const char *text) {
    wavesym_decoder *decoder = wavesym_decoder_new(target, 0, &error);
    wavesym_instruction instruction = WAVESYM_INIT(wavesym_instruction);
    size_t count;
    OK(wavesym_decode(decoder, bytes, size, 0, &instruction, 1, &count, &error));
    wavesym_decoder_free(decoder);
    CHECK(count == 1 && instruction.size == size && has_text(&instruction, text));
    operands[0] = WAVESYM_INIT(wavesym_operand);
    OK(wavesym_instruction_operands(&instruction, operands, LENGTH(operands), &count, &error));
    return count;
}

static bool is_register(size_t index, wavesym_register_file file, int first, int count) {
    const wavesym_operand *operand = &operands[index];
    return operand->kind == WAVESYM_OPERAND_KIND_REGISTER && operand->file == file &&
           operand->first == first && operand->count == count;
}

static void operand_values(void) {
    const uint8_t fma[] = {0x04, 0x82, 0xcc, 0xd1, 0x02, 0x0c, 0xc2, 0x23};
    CHECK(decode("gfx942", fma, 8, "v_fma_f64 v[4:5], -s[2:3], |v[6:7]|, 0.5 clamp") == 5);
    CHECK(is_register(0, WAVESYM_REGISTER_FILE_VECTOR, 4, 2) && is(operands[0].name, "vdst"));
    CHECK(operands[0].is_written && !operands[0].is_read);
    CHECK(is_register(1, WAVESYM_REGISTER_FILE_SCALAR, 2, 2) && operands[1].is_read);
    CHECK(operands[1].negate && !operands[1].absolute && !operands[1].is_written);
    CHECK(operands[2].absolute && !operands[2].negate);
    CHECK(operands[3].kind == WAVESYM_OPERAND_KIND_FLOAT && operands[3].real == 0.5);
    CHECK(operands[4].kind == WAVESYM_OPERAND_KIND_SYMBOL && is(operands[4].text, "clamp"));

    const uint8_t add[] = {0xc3, 0xff, 0x6b, 0x80, 0x78, 0x56, 0x34, 0x12};
    CHECK(decode("gfx942:xnack-", add, 8, "s_add_u32 vcc_hi, -3, 0x12345678") == 3);
    CHECK(is_register(0, WAVESYM_REGISTER_FILE_VCC, 1, 1));
    CHECK(operands[1].kind == WAVESYM_OPERAND_KIND_INTEGER && operands[1].integer == -3);
    CHECK(operands[2].kind == WAVESYM_OPERAND_KIND_LITERAL && operands[2].integer == 0x12345678);

    const uint8_t move[] = {0x02, 0x39, 0x02, 0x7f};
    CHECK(decode("gfx1100", move, 4, "v_mov_b16_e32 v1.h, v2.l") == 2);
    CHECK(operands[0].half == WAVESYM_HALF_HIGH && operands[1].half == WAVESYM_HALF_LOW);

    const uint8_t pair[] = {0x01, 0x01, 0x10, 0xca, 0x02, 0x01, 0x02, 0x00};
    CHECK(decode("gfx1100", pair, 8, "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2") == 5);
    CHECK(operands[2].kind == WAVESYM_OPERAND_KIND_MNEMONIC &&
          is(operands[2].text, "v_dual_mov_b32"));
}

static void a_stream(void) {
    const uint8_t code[] = {
        0x00, 0x00, 0x6c, 0xd8, 0x02, 0x00, 0x00, 0x01, // ds_read_b32 v1, v2
        0x03, 0x00, 0x82, 0xbf,                         // s_branch 3
        0xff, 0xff, 0xff, 0xff, 0x2a,
    };
    wavesym_decoder *decoder = wavesym_decoder_new("gfx942", 64, &error);
    wavesym_instruction all[8] = {WAVESYM_INIT(wavesym_instruction)};
    size_t count;
    OK(wavesym_decode(decoder, code, sizeof code, 0x100, all, 2, &count, &error));
    CHECK(count == 2 && all[2].size == 0);
    OK(wavesym_decode(decoder, code, sizeof code, 0x100, all, LENGTH(all), &count, &error));
    wavesym_decoder_free(decoder);

    CHECK(count == 4 && is(all[0].mnemonic, "ds_read_b32") && memcmp(all[0].bytes, code, 8) == 0);
    CHECK(all[0].instruction_class == WAVESYM_CLASS_LDS && all[0].encoding == WAVESYM_ENCODING_DS);
    CHECK(all[1].instruction_class == WAVESYM_CLASS_BRANCH && all[1].address == 0x108);
    CHECK(!all[0].has_branch_target && all[1].has_branch_target && all[1].branch_target == 0x118);
    CHECK(all[2].instruction_class == WAVESYM_CLASS_INVALID && is(all[2].mnemonic, ""));
    CHECK(has_text(&all[2], ".long 0xffffffff") && has_text(&all[3], ".byte 0x2a"));
    OK(wavesym_instruction_operands(&all[2], NULL, 0, &count, &error));
    CHECK(count == 0);

    all[0].size = 1000;
    CHECK(has_text(&all[0], ""));
    FAILS(wavesym_instruction_operands(all, NULL, 0, NULL, &error), INVALID_ARGUMENT, "not one");
}

static void effects_of_a_stream(void) {
    static const uint8_t code[] = {
        0x79, 0x00, 0x86, 0xbf,                                     // s_set_vgpr_msb 0x79
        0x02, 0x00, 0x05, 0xee, 0, 0, 0, 0, 0x01, 0xf8, 0xff, 0xff, // global_load_b32
        0x01, 0x03, 0xc8, 0xbf,                                     // s_wait_loadcnt_dscnt 0x301
        0xff, 0xff, 0xff, 0xff,
    };
    wavesym_decoder *decoder = wavesym_decoder_new("gfx1250", 0, &error);
    wavesym_instruction all[4] = {WAVESYM_INIT(wavesym_instruction)};
    size_t count;
    OK(wavesym_decode(decoder, code, sizeof code, 0, all, LENGTH(all), &count, &error));
    wavesym_decoder_free(decoder);
    CHECK(count == 4 && has_text(&all[1], "global_load_b32 v0, v1, s[2:3] offset:-8"));

    wavesym_effects effects = WAVESYM_INIT(wavesym_effects);
    OK(wavesym_instruction_effects(&all[0], 0, &effects, &error));
    const uint8_t msb = effects.next_vgpr_msb;
    OK(wavesym_instruction_effects(&all[1], msb, &effects, &error));
    CHECK(effects.flow == WAVESYM_FLOW_NEXT && effects.waits == 0);
    CHECK(effects.raises == (1u << WAVESYM_COUNTER_LOAD | 1u << WAVESYM_COUNTER_X));
    CHECK(effects.memory_kind == WAVESYM_MEMORY_KIND_LOAD && effects.memory_bytes == 4);
    CHECK(effects.memory_space == WAVESYM_MEMORY_SPACE_GLOBAL && effects.memory_offset == -8);

    wavesym_register used[8] = {WAVESYM_INIT(wavesym_register)};
    OK(wavesym_instruction_registers(&all[1], msb, used, LENGTH(used), &count, &error));
    CHECK(count == 5 && strcmp(used[2].name, "exec_lo") == 0 && used[2].is_read);
    CHECK(strcmp(used[3].name, "v256") == 0 && used[3].is_written && !used[3].is_read);
    CHECK(used[4].file == WAVESYM_REGISTER_FILE_VECTOR && used[4].number == 257);

    OK(wavesym_instruction_effects(&all[2], msb, &effects, &error));
    CHECK(effects.waits == (1u << WAVESYM_COUNTER_LOAD | 1u << WAVESYM_COUNTER_DS));
    CHECK(effects.wait_counts[WAVESYM_COUNTER_LOAD] == 3);
    OK(wavesym_instruction_effects(&all[3], msb, &effects, &error));
    CHECK(effects.flow == WAVESYM_FLOW_UNKNOWN && effects.next_vgpr_msb == msb);
    FAILS(wavesym_instruction_effects(NULL, 0, &effects, &error), INVALID_ARGUMENT, "instruction");
}

void test_decoder(void) {
    operand_values();
    a_stream();
    effects_of_a_stream();
    NO_HANDLE(wavesym_decoder_new("sm_90", 0, &error), INVALID_ARGUMENT, "sm_90");
    NO_HANDLE(wavesym_decoder_new("gfx942", 16, &error), INVALID_ARGUMENT, "32 or 64");
    NO_HANDLE(wavesym_decoder_new("gfx942", 32, &error), UNSUPPORTED, "32 lanes");
    NO_HANDLE(wavesym_decoder_new("gfx600", 0, &error), UNSUPPORTED, "gfx600");
}
