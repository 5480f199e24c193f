// What the tests of the C API share. They run in the workspace's folder.

#include <wavesym.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IMAGE "fixtures/objects/image-gfx942.co"
#define LENGTH(array) (sizeof(array) / sizeof *(array))

// Where every call puts its error.
extern wavesym_error error;

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not %s; the last message: %s\n", __FILE__, __LINE__,           \
                    #condition, error.message);                                                    \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

#define OK(call) CHECK((call) == WAVESYM_STATUS_OK && error.message[0] == 0)
#define SAYS(kind, words) (error.status == WAVESYM_STATUS_##kind && strstr(error.message, words))
#define FAILS(call, kind, words) CHECK((call) == WAVESYM_STATUS_##kind && SAYS(kind, words))
#define NO_HANDLE(call, kind, words) CHECK((call) == NULL && SAYS(kind, words))

bool is(wavesym_str text, const char *expected);
bool has_text(const wavesym_instruction *instruction, const char *expected);
wavesym_module *open_module(const char *path);
// The caller frees what it returns.
void *read_file(const char *path, size_t *size);

void test_catalog(void);
void test_decoder(void);
void test_funcmap(void);
void test_module(void);
void test_recorder(const char *folder);
void test_rules(void);
void test_space(void);
