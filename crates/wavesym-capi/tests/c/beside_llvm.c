// wavesym and libLLVM in one process: both disassemble a kernel, and must agree.

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <wavesym.h>

#include <stdio.h>
#include <string.h>

int main(void) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    LLVMDisasmContextRef llvm =
        LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", "gfx942", NULL, 0, NULL, NULL);

    // libLLVM brings a zstd of its own, and this bundle needs ours.
    wavesym_error error;
    wavesym_catalog *catalog =
        wavesym_catalog_open("fixtures/containers/zstd-v3.hipfb", NULL, &error);
    wavesym_catalog_entry entry = WAVESYM_INIT(wavesym_catalog_entry);
    wavesym_catalog_entries(catalog, "gfx942", &entry, 1, NULL, &error);
    wavesym_module *module = wavesym_catalog_module(catalog, entry.index, &error);
    wavesym_instruction code[256] = {WAVESYM_INIT(wavesym_instruction)};
    size_t count;
    if (wavesym_module_disassemble(module, 0x1c00, code, 256, &count, &error) || count == 0) {
        fprintf(stderr, "no instructions: %s\n", error.message);
        return 1;
    }

    for (wavesym_instruction *each = code; each < code + count; each++) {
        char ours[WAVESYM_TEXT_CAPACITY], theirs[WAVESYM_TEXT_CAPACITY] = "\t";
        wavesym_instruction_text(each, ours, sizeof ours);
        LLVMDisasmInstruction(llvm, each->bytes, each->size, each->address, theirs, sizeof theirs);
        if (strcmp(ours, theirs + 1) != 0) { // LLVM's text starts with a tab.
            fprintf(stderr, "ours: %s\nLLVM: %s\n", ours, theirs + 1);
            return 1;
        }
    }
    wavesym_module_free(module);
    wavesym_catalog_free(catalog);
    LLVMDisasmDispose(llvm);
    return 0;
}
