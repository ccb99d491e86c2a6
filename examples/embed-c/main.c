/* Trains on annotated cells, with progress and cancel, and labels new ones, as imaging software would.
 * The cells are simulated.
 *
 *     go build -buildmode=c-shared -o libescell.so ./sdk/c
 *     cc -I sdk/c examples/embed-c/main.c -L. -lescell -Wl,-rpath,"$PWD" -o embed-c && ./embed-c run
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "escell.h"

enum { CELLS = 600, MARKERS = 3 };

static volatile sig_atomic_t cancelled;

static void on_interrupt(int signal) { cancelled = signal; }

static int on_progress(void *user, int64_t step, int64_t steps, double loss) {
    fprintf(user, "\rstep %lld of %lld, loss %.3f", (long long)step, (long long)steps, loss);
    return cancelled;
}

static int fail(const char *error) {
    fprintf(stderr, "\n%s\n", error);
    return 1;
}

int main(int argc, char **argv) {
    const char *types[] = {"T cell", "B cell", "Tumour"};
    static float values[CELLS][MARKERS];
    static int32_t labels[CELLS];
    for (int cell = 0; cell < CELLS; cell++) {
        int type = rand() % 3;
        labels[cell] = cell % 2 ? type : -1; /* Only half of the cells are annotated. */
        for (int marker = 0; marker < MARKERS; marker++)
            values[cell][marker] = (marker == type ? 10 : 1) * (1 + rand() / (float)RAND_MAX);
    }

    escell_column columns[] = {
        {.name = "CD3", .type = ESCELL_FLOAT, .data = &values[0][0], .stride = sizeof values[0]},
        {.name = "CD20", .type = ESCELL_FLOAT, .data = &values[0][1], .stride = sizeof values[0]},
        {.name = "PanCK", .type = ESCELL_FLOAT, .data = &values[0][2], .stride = sizeof values[0]},
        {.name = "Type", .type = ESCELL_TEXT, .data = labels, .texts = types, .text_count = 3},
    };
    escell_training training = {
        .columns = columns, .column_count = 4, .cells = CELLS,
        .settings = "{\"table\": {\"label\": \"Type\"}}",
        .progress = on_progress, .user = stderr,
    };
    char error[512];
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_ONSTACK}, NULL);
    uintptr_t model = escell_train(&training, error, sizeof error);
    if (!model || (argc > 1 && escell_save(model, argv[1], 0, error, sizeof error))) return fail(error);
    fputc('\n', stderr);

    float slide[3][MARKERS] = {{15, 1.5f, 1.5f}, {1.5f, 15, 1.5f}, {1.5f, 1.5f, 15}};
    int64_t symbols[3];
    float confidence[3];
    if (escell_correct(model, slide[0], 3, NULL, error, sizeof error) ||
        escell_name(model, slide[0], 3, symbols, confidence, error, sizeof error))
        return fail(error);
    for (int cell = 0; cell < 3; cell++)
        printf("%s\t%s\t%.2f\n", escell_phenotype(model, symbols[cell]), escell_word(model, symbols[cell]), confidence[cell]);
    escell_close(model);
    return 0;
}
