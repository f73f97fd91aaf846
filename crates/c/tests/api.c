// Tests the C API. The arguments are matmul.comp.spv, what the program makes of it with -O, and
// its variant in which constant 0 is 2.

#include <pthread.h>
#include <spirv-opt-rs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define FAILS(kind, call) fails(SPIRV_OPT_STATUS_##kind, call, __LINE__)

typedef struct {
  char* data;
  size_t size;
} File;

static File shader, optimized, specialized;
static const char* const kFast[] = {"-O"};
static const SpirvOptValue kSilu[] = {{0, "2"}};

static void check(int holds, const char* text, int line) {
  if (!holds) {
    (void)fprintf(stderr, "api.c:%d: failed: %s\n", line, text);
    exit(1);
  }
}

static void fails(SpirvOptStatus status, SpirvOptResult* result, int line) {
  check(result->status == status, result->message ? result->message : "it succeeded", line);
  check(result->message && result->message[0] && result->size == 0, "a message, no data", line);
  spirv_opt_result_free(result);
}

// Frees `result`.
static int gives(SpirvOptResult* result, File expected) {
  const int same = result->status == SPIRV_OPT_STATUS_OK && !result->message &&
                   result->size == expected.size && (uintptr_t)result->data % 4 == 0 &&
                   memcmp(result->data, expected.data, expected.size) == 0;
  spirv_opt_result_free(result);
  return same;
}

static File text(char* string) { return (File){string, strlen(string)}; }

static File read_file(const char* path) {
  enum { kRoom = 65536 };
  FILE* stream = fopen(path, "rb");
  File file = {malloc(kRoom), 0};
  CHECK(stream && file.data);
  file.size = fread(file.data, 1, kRoom, stream);
  CHECK(file.size < kRoom && fclose(stream) == 0);
  return file;
}

static void optimizes_at_any_alignment(void) {
  char* odd = malloc(shader.size + 1);
  CHECK(odd != NULL);
  memcpy(odd + 1, shader.data, shader.size);
  CHECK(gives(spirv_opt_optimize(odd + 1, shader.size, kFast, 1), optimized));
  free(odd);
  CHECK(gives(spirv_opt_optimize(shader.data, shader.size, NULL, 0), shader));
}

static void warns(void) {
  const char* flags[] = {"--set-spec-const-default-value", "8:1 9:1"};
  SpirvOptResult* result = spirv_opt_optimize(shader.data, shader.size, flags, 2);
  CHECK(result->warning_count == 2 && strstr(result->warnings[1], "no specialization constant 9"));
  CHECK(gives(result, shader));
}

static void names_the_pass_at_fault(void) {
  const char* flags[] = {"--analyze-live-input"};
  SpirvOptResult* result = spirv_opt_optimize(shader.data, shader.size, flags, 1);
  CHECK(result->pass && strcmp(result->pass, "analyze-live-input") == 0);
  CHECK(result->word_offset == -1 && result->line == 0);
  FAILS(REFUSED, result);
}

static void describes_flags(void) {
  CHECK(gives(spirv_opt_passes_of("--compact-ids"), text("compact-ids\n")));
  CHECK(gives(spirv_opt_passes_of("--strict-float"), text("")));
  FAILS(USAGE, spirv_opt_passes_of("-O9"));
}

static void validates(void) {
  const char* flags[] = {"--target-env=vulkan1.1", "--target-env=vulkan1.0", "-O"};
  CHECK(gives(spirv_opt_validate(shader.data, shader.size, flags, 1), text("")));
  SpirvOptResult* too_new = spirv_opt_validate(shader.data, shader.size, flags + 1, 1);
  CHECK(too_new->word_offset == 1);
  FAILS(INVALID, too_new);
  FAILS(USAGE, spirv_opt_validate(shader.data, shader.size, flags + 2, 1));
}

static void assembles_and_disassembles(void) {
  const char* source = "%7 = OpTypeVoid and what follows is past the size";
  const uint32_t bare = SPIRV_OPT_RAW_IDS | SPIRV_OPT_NO_INDENT | SPIRV_OPT_NO_HEADER;
  SpirvOptResult* kept = spirv_opt_assemble(source, 15, "vulkan1.1", 0);
  SpirvOptResult* renumbered = spirv_opt_assemble(source, 15, NULL, SPIRV_OPT_RENUMBER_IDS);
  CHECK(kept->size == 28 && ((const uint32_t*)kept->data)[1] == 0x10300);
  CHECK(gives(spirv_opt_disassemble(kept->data, kept->size, bare), text("%7 = OpTypeVoid\n")));
  CHECK(gives(spirv_opt_disassemble(renumbered->data, 28, bare), text("%1 = OpTypeVoid\n")));

  SpirvOptResult* listing = spirv_opt_disassemble(kept->data, kept->size, 0);
  CHECK(strlen(listing->data) == listing->size && strstr(listing->data, "; Version: 1.3"));
  CHECK(strstr(listing->data, "  %void = OpTypeVoid") != NULL);
  spirv_opt_result_free(listing);
  spirv_opt_result_free(kept);
  spirv_opt_result_free(renumbered);

  SpirvOptResult* typo = spirv_opt_assemble("OpNop\n  OpNope", 14, NULL, 0);
  CHECK(typo->line == 2 && typo->column == 3);
  FAILS(SYNTAX, typo);
}

static void* make_variants(void* specializer) {
  CHECK(gives(spirv_opt_specializer_variant(specializer, kSilu, 1), specialized));
  CHECK(gives(spirv_opt_optimize(shader.data, shader.size, kFast, 1), optimized));
  return NULL;
}

static void specializes_on_many_threads(void) {
  enum { kThreads = 4 };
  SpirvOptSpecializer* specializer = NULL;
  CHECK(
      gives(spirv_opt_specializer_new(shader.data, shader.size, NULL, 0, &specializer), text("")));
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; i++) {
    CHECK(pthread_create(&threads[i], NULL, make_variants, specializer) == 0);
  }
  for (int i = 0; i < kThreads; i++) CHECK(pthread_join(threads[i], NULL) == 0);

  const SpirvOptValue unfit[] = {{0, "0.5"}, {9, "1"}, {0, NULL}};
  for (int i = 0; i < 3; i++)
    FAILS(USAGE, spirv_opt_specializer_variant(specializer, unfit + i, 1));
  FAILS(USAGE, spirv_opt_specializer_variant(specializer, NULL, 1));
  SpirvOptResult* survivor = spirv_opt_specializer_variant(specializer, kSilu, 1);
  spirv_opt_specializer_free(specializer);
  CHECK(gives(survivor, specialized));
}

static void refuses_bad_arguments(void) {
  const char* flags[] = {NULL, "--\xff"};
  FAILS(USAGE, spirv_opt_optimize(NULL, 20, NULL, 0));
  FAILS(MALFORMED, spirv_opt_optimize(NULL, 0, NULL, 0));
  FAILS(USAGE, spirv_opt_optimize(shader.data, (size_t)-1, NULL, 0));
  FAILS(USAGE, spirv_opt_optimize(shader.data, shader.size, NULL, 1));
  FAILS(USAGE, spirv_opt_optimize(shader.data, shader.size, flags, 1));
  FAILS(USAGE, spirv_opt_optimize(shader.data, shader.size, flags + 1, 1));
  FAILS(USAGE, spirv_opt_passes_of(NULL));
  FAILS(USAGE, spirv_opt_validate(NULL, 20, NULL, 0));
  FAILS(USAGE, spirv_opt_live_inputs(NULL, 20));
  FAILS(USAGE, spirv_opt_assemble(NULL, 5, NULL, 0));
  FAILS(USAGE, spirv_opt_assemble("\xff", 1, NULL, 0));
  FAILS(USAGE, spirv_opt_assemble("OpNop", 5, "vulkan9", 0));
  FAILS(USAGE, spirv_opt_assemble("OpNop", 5, NULL, SPIRV_OPT_RAW_IDS));
  FAILS(USAGE, spirv_opt_disassemble(NULL, 20, 0));
  FAILS(USAGE, spirv_opt_specializer_new(shader.data, shader.size, NULL, 0, NULL));
  FAILS(USAGE, spirv_opt_specializer_variant(NULL, NULL, 0));

  SpirvOptSpecializer* specializer = (SpirvOptSpecializer*)&shader;
  FAILS(USAGE, spirv_opt_specializer_new(NULL, 20, NULL, 0, &specializer));
  CHECK(specializer == NULL);
  spirv_opt_specializer_free(NULL);
  spirv_opt_result_free(NULL);
}

// Each copy is exactly as long as it is said to be, so that valgrind sees a read past its end.
static void refuses_truncated_modules(void) {
  for (size_t size = 1; size < shader.size; size += size < 64 ? 1 : 61) {
    char* cut = malloc(size);
    CHECK(cut != NULL);
    memcpy(cut, shader.data, size);
    SpirvOptResult* results[] = {spirv_opt_optimize(cut, size, kFast, 1),
                                 spirv_opt_validate(cut, size, NULL, 0)};
    spirv_opt_result_free(spirv_opt_disassemble(cut, size, 0));
    free(cut);
    for (int i = 0; i < 2; i++) {
      const int is_readable = results[i]->status != SPIRV_OPT_STATUS_MALFORMED;
      fails(is_readable ? SPIRV_OPT_STATUS_INVALID : SPIRV_OPT_STATUS_MALFORMED, results[i],
            __LINE__);
    }
  }
}

int main(int count, char** arguments) {
  CHECK(count == 4);
  shader = read_file(arguments[1]);
  optimized = read_file(arguments[2]);
  specialized = read_file(arguments[3]);

  optimizes_at_any_alignment();
  warns();
  names_the_pass_at_fault();
  describes_flags();
  validates();
  assembles_and_disassembles();
  specializes_on_many_threads();
  refuses_bad_arguments();
  refuses_truncated_modules();

  free(shader.data);
  free(optimized.data);
  free(specialized.data);
  return puts(spirv_opt_version()) < 0;
}
