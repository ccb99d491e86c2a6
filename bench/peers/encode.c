// Encodes cells through escell's C library or, if PEER is defined, through onnxruntime's C API, on one thread.
//
//     encode SENDER.onnx VALUES CELLS FEATURES BATCH OUT
//
// VALUES holds float32, and OUT gets int64. It serves rounds as bench/worker does.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MUST(call) if (call) { fprintf(stderr, "failed: %s\n", #call); exit(1); }

#ifndef PEER
#include "escell.h"

static uintptr_t model;

static void load(const char *path) { MUST(!(model = escell_open(path, NULL, 0)) || escell_set_threads(model, 1, NULL, 0)); }

static void encode(float *cells, int64_t count, int64_t width, int64_t *symbols) {
    MUST(escell_encode(model, cells, count, symbols, NULL, 0));
}
#else
#include <onnxruntime_c_api.h>

static const OrtApi *ort;
static OrtSession *session;
static OrtMemoryInfo *memory;

static void load(const char *path) {
    OrtEnv *env;
    OrtSessionOptions *options;
    MUST(!(ort = OrtGetApiBase()->GetApi(ORT_API_VERSION)));
    MUST(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "peer", &env) || ort->CreateSessionOptions(&options) || ort->SetIntraOpNumThreads(options, 1));
    MUST(ort->CreateSession(env, path, options, &session) || ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
}

static void encode(float *cells, int64_t count, int64_t width, int64_t *symbols) {
    const char *input = "features", *output = "symbol";
    OrtValue *in, *out;
    MUST(ort->CreateTensorWithDataAsOrtValue(memory, cells, count * width * 4, (int64_t[]){count, width}, 2, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &in));
    MUST(ort->CreateTensorWithDataAsOrtValue(memory, symbols, count * 8, &count, 1, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64, &out));
    MUST(ort->Run(session, NULL, &input, (const OrtValue *const *)&in, 1, &output, 1, &out));
    ort->ReleaseValue(in), ort->ReleaseValue(out);
}
#endif

static double seconds(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    MUST(argc != 7);
    load(argv[1]);
    size_t count = atol(argv[3]), width = atol(argv[4]), batch = atol(argv[5]);
    float *cells = malloc(count * width * sizeof *cells);
    int64_t *symbols = malloc(count * sizeof *symbols);
    FILE *file = fopen(argv[2], "rb");
    MUST(!file || fread(cells, width * sizeof *cells, count, file) != count || fclose(file));
    while (getchar() == '\n') {
        double clock = seconds(CLOCK_MONOTONIC), processor = seconds(CLOCK_PROCESS_CPUTIME_ID);
        for (size_t i = 0; i < count; i += batch) encode(cells + i * width, count - i < batch ? count - i : batch, width, symbols + i);
        clock = seconds(CLOCK_MONOTONIC) - clock, processor = seconds(CLOCK_PROCESS_CPUTIME_ID) - processor;
        MUST(!(file = fopen(argv[6], "wb")) || fwrite(symbols, sizeof *symbols, count, file) != count || fclose(file));
        printf("%.9f %.9f\n", clock, processor);
        fflush(stdout);
    }
    return 0;
}
