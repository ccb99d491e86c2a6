/* A careless host of the C library: host RUN CELLS.f32 COUNT SCRATCH. It prints the symbols and nothing else. */
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* With both headers, the compiler checks that the written one agrees with what Go exports. */
#include "escell.h"
#include "libescell.h"

static char error[1024];
#define ERROR error, sizeof error
#define REFUSED(failed, words) assert((failed) && strstr(error, words))

static uintptr_t model;
static float *cells;
static int64_t *symbols;
static size_t count, width;

static void *one_at_a_time(void *unused) {
    for (size_t i = 0; i < count; i++) {
        int64_t symbol;
        assert(!escell_encode(model, cells + i * width, 1, &symbol, NULL, 0) && symbol == symbols[i]);
    }
    return unused;
}

static pthread_t caller;
static int cancel_once_started(void *calls, int64_t step, int64_t steps, double loss) {
    assert(pthread_equal(pthread_self(), caller) && step <= steps && loss == loss);
    ++*(int *)calls;
    return step > 0;
}

static sigjmp_buf recovered;
static void on_fault(int signal) { siglongjmp(recovered, signal); }

static void check_signals(void) {
    struct sigaction action;
    assert(!sigaction(SIGINT, NULL, &action) && (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
    assert(!sigaction(SIGTERM, NULL, &action) && action.sa_handler == SIG_DFL);
    struct sigaction ours = {.sa_handler = on_fault, .sa_flags = SA_ONSTACK};
    sigaction(SIGSEGV, &ours, &action);
    volatile char *fenced = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!sigsetjmp(recovered, 1)) assert(*fenced && 0);
    sigaction(SIGSEGV, &action, NULL);
}

static void check_training(void) {
    int calls = 0;
    escell_column column = {.name = "CD8", .type = ESCELL_FLOAT, .data = cells, .stride = width * sizeof *cells};
    escell_training t = {.columns = &column, .column_count = 1, .cells = count, .settings = "{\"sede\": 1}"};
    REFUSED(!escell_train(NULL, ERROR), "null");
    REFUSED(!escell_train(&t, ERROR), "seed");
    t.settings = "[";
    REFUSED(!escell_train(&t, ERROR), "JSON");
    t.settings = "{\"table\": {\"label\": \"Type\"}}";
    REFUSED(!escell_train(&t, ERROR), "Type");

    const char *types[] = {"dim", "bright"};
    int32_t *codes = malloc(count * sizeof *codes);
    for (size_t i = 0; i < count; i++) codes[i] = i % 3;
    escell_column both[] = {column, {.name = "Type", .type = ESCELL_TEXT, .data = codes, .texts = types, .text_count = 2}};
    t.columns = both, t.column_count = 2;
    REFUSED(!escell_train(&t, ERROR), "code 2");
    for (size_t i = 0; i < count; i++) codes[i] = i % 2;
    t.settings = "{\"table\": {\"label\": \"Type\"}, \"training\": {\"steps\": 1000000000}}";
    t.progress = cancel_once_started, t.user = &calls, caller = pthread_self();
    REFUSED(!escell_train(&t, ERROR), "cancelled");
    assert(calls > 1);
}

/* Square cells, of which every other one is bright. */
static void check_pixels(void) {
    enum { SIDE = 96, CELL = 8, COUNT = SIDE / CELL * SIDE / CELL };
    static uint16_t pixels[SIDE * SIDE];
    static int32_t mask[SIDE * SIDE], kinds[COUNT];
    for (int i = 0; i < SIDE * SIDE; i++) {
        int cell = i / SIDE / CELL * (SIDE / CELL) + i % SIDE / CELL;
        mask[i] = 3 * cell + 1, kinds[cell] = cell % 2, pixels[i] = (cell % 2 ? 900 : 100) + rand() % 50;
    }
    const char *names[] = {"dim", "bright"};
    const void *planes[] = {pixels};
    escell_image image = {SIDE, SIDE, planes, 1, ESCELL_UINT16, NULL, mask, .pixel_size = 0.5};
    escell_column labels = {.name = "Kind", .type = ESCELL_TEXT, .data = kinds, .texts = names, .text_count = 2};
    escell_training t = {.image = &image, .columns = &labels, .column_count = 1, .cells = COUNT,
        .settings = "{\"table\": {\"label\": \"Kind\"}, \"training\": {\"steps\": 20}}"};
    uintptr_t seer = escell_train(&t, ERROR);
    escell_cell *named;
    size_t found;
    assert(seer && !escell_name_image(seer, &image, 0, NULL, NULL, &named, &found, ERROR) && found == COUNT);
    for (int cell = 0; cell < COUNT; cell++)
        assert(named[cell].id == 3 * cell + 1 && !strcmp(escell_phenotype(seer, named[cell].entry), names[cell % 2]));
    assert(named[1].x == 11.5f && named[1].y == 3.5f);
    escell_free(named);

    REFUSED(escell_encode(seer, cells, 1, symbols, ERROR), "escell_name_image");
    REFUSED(escell_name_image(seer, NULL, 0, NULL, NULL, &named, &found, ERROR), "null");
    REFUSED(escell_name_image(seer, &image, 0, NULL, NULL, NULL, &found, ERROR), "null");
    image.pixel_size = 2;
    REFUSED(escell_name_image(seer, &image, 0, NULL, NULL, &named, &found, ERROR), "`any_scale`");
    planes[0] = NULL;
    REFUSED(escell_name_image(seer, &image, 1, NULL, NULL, &named, &found, ERROR), "planes[0] is a null");
    escell_close(seer);
}

static int read_region(void *user, int plane, size_t x, size_t y, size_t width, size_t height, void *values) {
    const escell_image *image = user;
    const char *source = plane < 0 ? (const void *)image->mask : image->planes[plane];
    for (size_t row = 0; row < height; row++)
        memcpy((char *)values + 4 * row * width, source + 4 * ((y + row) * image->width + x), 4 * width);
    return 0;
}

/* Measures simulated tissue whole and by region, trains on it, and names the image's cells with that model. */
static void check_measuring(void) {
    escell_simulation *tissue = escell_simulate(0, ERROR);
    escell_image image = tissue->image;
    escell_measurements *whole = escell_measure(&image, NULL, ERROR);
    assert(whole && whole->cells == tissue->cells && !strcmp(whole->features[0], "area"));
    image.planes = NULL, image.mask = NULL, image.user = &tissue->image, image.block_width = 300;
    REFUSED(!escell_measure(&image, NULL, ERROR), "`read`");
    image.read = read_region;
    REFUSED(!escell_measure(&image, NULL, ERROR), "`mask`");
    image.read_mask = read_region;
    escell_measurements *pieced = escell_measure(&image, NULL, ERROR);
    assert(pieced && !memcmp(pieced->values, whole->values, whole->cells * whole->feature_count * sizeof(float)));

    escell_column columns[5];
    for (size_t i = 0; i < 5; i++) {
        size_t mean = 7 + 7 * i, stride = whole->feature_count * sizeof(float);
        columns[i] = (escell_column){.name = whole->features[mean], .data = whole->values + mean, .stride = stride};
    }
    escell_training t = {.columns = columns, .column_count = 5, .cells = whole->cells, .settings = "{\"training.steps\": 20}"};
    escell_measuring options = {.model = escell_train(&t, ERROR)};
    escell_measurements *needed = escell_measure(&image, &options, ERROR);
    int64_t *want = malloc(whole->cells * sizeof *want);
    assert(needed && needed->feature_count == 5 && !escell_encode(options.model, needed->values, whole->cells, want, ERROR));
    escell_cell *named;
    size_t found;
    assert(!escell_name_image(options.model, &image, 0, NULL, NULL, &named, &found, ERROR) && found == whole->cells);
    for (size_t i = 0; i < found; i++) assert(named[i].id == whole->ids[i] && named[i].entry == want[i]);
    escell_close(options.model);
    REFUSED(!escell_measure(&image, &options, ERROR), "closed");
    REFUSED(!escell_channels("nowhere.tif", ERROR), "nowhere.tif");
    escell_free(named), escell_release(needed), escell_release(pieced), escell_release(whole), escell_release(tissue);
    escell_release(NULL);
}

int main(int argc, char **argv) {
    assert(argc == 5);
    REFUSED(!escell_open(NULL, ERROR), "null");
    REFUSED(!escell_open(argv[2], ERROR), "not an ONNX model");
    assert(!escell_open("nowhere", NULL, 9));
    char small[] = "xxxxxx";
    assert(!escell_open("nowhere", small, 4) && strlen(small) == 3 && small[4] == 'x');

    assert((model = escell_open(argv[1], ERROR)) && !*error);
    width = escell_feature_count(model), count = atoi(argv[3]);
    cells = malloc(count * width * sizeof *cells), symbols = malloc(count * sizeof *symbols);
    assert(fread(cells, width * sizeof *cells, count, fopen(argv[2], "rb")) == count);
    assert(!escell_check_scale(model, cells, count, ERROR) && !escell_encode(model, cells, count, symbols, ERROR));
    assert(!escell_encode(model, NULL, 0, NULL, ERROR) && escell_message_length(model) == 1);
    REFUSED(escell_encode(model, NULL, 1, symbols, ERROR), "features is a null");
    REFUSED(escell_encode(model, cells, 1, NULL, ERROR), "symbols is a null");
    REFUSED(escell_encode(model, cells, (size_t)-1, symbols, ERROR), "more than memory");
    REFUSED(escell_name(model, cells, 1, symbols, NULL, ERROR), "confidence is a null");
    REFUSED(escell_export(model, argv[4], "opnecv", ERROR), "opencv");
    REFUSED(escell_save(model, argv[1], 0, ERROR), "replace it with `force`");
    assert(!escell_feature(model, width) && !escell_word(model, -1) && !escell_word(model, escell_lexicon_size(model)));
    assert(strstr(escell_describe(model), escell_feature(model, 0)));

    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, one_at_a_time, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < count; i++) printf("%lld\t%s\n", (long long)symbols[i], escell_word(model, symbols[i]));
    check_signals();
    check_training();
    check_pixels();
    check_measuring();

    escell_close(model), escell_close(model), escell_close(0);
    assert(escell_open(argv[1], ERROR) != model && !escell_feature_count(model) && !escell_describe(model));
    REFUSED(escell_encode(model, cells, 1, symbols, ERROR), "closed");
    return 0;
}
