/* escell for C: give every cell of a tissue a symbol.
 *
 *     go build -buildmode=c-shared -o libescell.so ./sdk/c
 *
 * Errors. A call that can fail takes `error` and `error_size`, and on failure writes a message there, cut to fit
 * and ended by a zero byte. `error` may be NULL. A null pointer, a closed handle or a bad file is such a failure.
 * A name in backquotes in a message is a field or an argument of this header, or a key of the settings.
 *
 * Threads. Any thread may make any call at any time, on the same model too.
 *
 * Memory. The library keeps no pointer of yours after a call returns. A model's strings belong to the
 * model, and last until escell_close. All text is UTF-8.
 *
 * The host. The library prints nothing, never exits, and leaves SIGINT and SIGTERM alone. It holds a Go runtime,
 * which catches SIGSEGV, SIGBUS, SIGFPE, SIGPIPE and SIGURG, and passes on those that are not its own. Give
 * SA_ONSTACK to any handler that you install after loading it. Do not unload the library, and do not call it in a
 * child that was forked after it was loaded.
 */
#ifndef ESCELL_H
#define ESCELL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Encoding ---- */

/* Loads a run folder or its sender.onnx. Returns a handle, or 0 on failure. */
uintptr_t escell_open(const char *path, char *error, size_t error_size);

/* Releases a model. A handle that is 0 or already closed is ignored, and no handle is ever given out again. */
void escell_close(uintptr_t model);

/* Gives each cell its symbol. `features` holds a row of escell_feature_count raw values for each cell, with NaN
 * for a missing one. A cell with no value at all gets -1, here and in escell_name. `symbols` has room for
 * cells * escell_message_length values. Returns 0 on success. */
int escell_encode(uintptr_t model, const float *features, size_t cells, int64_t *symbols,
                  char *error, size_t error_size);

/* Gives each cell its entry in the lexicon, which is its symbol unless messages are sequences, and the probability
 * that the entry's phenotype is right. Both arrays have room for `cells` values. Returns 0 on success. */
int escell_name(uintptr_t model, const float *features, size_t cells, int64_t *entries, float *confidence,
                char *error, size_t error_size);

/* Gives each cell a row with the probability of each phenotype, in the order in which the lexicon first names them.
 * `phenotypes` is their number, where each entry that names none counts as one. That of a cell's own phenotype is its
 * confidence, and a cell with no value has zeros. Returns 0 on success. */
int escell_probabilities(uintptr_t model, const float *features, size_t cells, float *probabilities, size_t phenotypes,
                         char *error, size_t error_size);

/* Tells how unlike the training cells each cell is. One in a hundred cells like them scores above 1, which marks
 * a novel cell. `novelty` has room for `cells` values. Returns 0 on success. */
int escell_novelty(uintptr_t model, const float *features, size_t cells, float *novelty,
                   char *error, size_t error_size);

/* Undoes the staining of one sample in place, where its cells show that a marker is brighter or dimmer than in
 * training. Call it once for each slide, with all its cells, before escell_encode or escell_name. It fails, and
 * leaves the values alone, if they are standardised or transformed, or if a marker is empty or dead.
 * `correction` is NULL, or has room for six values for each feature: the gain, stretch, shift and cofactor, with which
 * x became cofactor * sinh(stretch * asinh(gain * x / cofactor) + shift), and the factors by which that multiplied the
 * dimmest and the brightest population. Returns 0 on success. */
int escell_correct(uintptr_t model, float *features, size_t cells, float *correction, char *error, size_t error_size);

/* Is escell_correct for a sample that is to stay as it is, so it also fails for other units. Returns 0 on success. */
int escell_check_scale(uintptr_t model, const float *features, size_t cells, char *error, size_t error_size);

/* Finds the model's features among `count` column names, allowing for letter case and punctuation. `places` has
 * room for escell_feature_count values, and gets each feature's column. Returns 0 on success. */
int escell_match(uintptr_t model, const char *const *names, size_t count, size_t *places,
                 char *error, size_t error_size);

enum escell_role { ESCELL_OTHER, ESCELL_SAMPLE, ESCELL_POSITION };

/* Tells from their names which of `count` columns hold a cell's sample, and which its position. `roles` has room for
 * `count` values. Returns 0 on success. */
int escell_roles(const char *const *names, size_t count, int *roles, char *error, size_t error_size);

/* Limits the threads of each later call on the model. The default, 0, is every core. Returns 0 on success. */
int escell_set_threads(uintptr_t model, int threads, char *error, size_t error_size);

/* ---- What a model knows. Each returns 0 or NULL for a closed handle or an index out of range. ---- */

size_t escell_feature_count(uintptr_t model);
const char *escell_feature(uintptr_t model, size_t index);

/* The number of symbols that each cell gets: 1, unless the model was trained to send sequences. */
size_t escell_message_length(uintptr_t model);

/* The width of a cell's patch if the model looks at pixels, whose features are then channels. Otherwise 0. */
size_t escell_patch_size(uintptr_t model);

/* For a model with a hierarchy of cell types: gives each cell the place among escell_describe's "types" of the deepest
 * one that is 90% sure, or -1, and a row with every type's probability. "type_parents" holds each one's parent, or -1.
 * `types` has room for `cells` values, and `probabilities` for that many rows. Returns 0 on success. */
int escell_confident_types(uintptr_t model, const float *features, size_t cells, int64_t *types, float *probabilities,
                           char *error, size_t error_size);

size_t escell_lexicon_size(uintptr_t model);
const char *escell_word(uintptr_t model, int64_t entry);      /* such as "CD8+/2" */
const char *escell_phenotype(uintptr_t model, int64_t entry); /* such as "CD8+"; empty if it names none */
const char *escell_gloss(uintptr_t model, int64_t entry);     /* such as "CD3+ CD8hi" */

/* A JSON object with "features", "lexicon", "length" and "novelty" (whether it has any). A model that was trained
 * here, or opened from a run folder, also has "run": its settings, its figures, and what became of each column.
 * One that looks at pixels has "patch". */
const char *escell_describe(uintptr_t model);

/* ---- Images ---- */

enum escell_type { ESCELL_FLOAT, ESCELL_DOUBLE, ESCELL_INT64, ESCELL_TEXT, ESCELL_UINT8, ESCELL_UINT16 };

/* Writes a region of one plane to `values`, as `height` rows of `width`. It is called from several threads at once,
 * which are the library's. Return 0 on success. */
typedef int (*escell_read)(void *user, int plane, size_t x, size_t y, size_t width, size_t height, void *values);

/* An image where it lies. Each plane, and the mask, holds `height` rows of `width` values. */
typedef struct escell_image {
    size_t width, height;
    const void *const *planes; /* one for each channel */
    size_t plane_count;
    int type;                    /* of the planes' values: ESCELL_FLOAT, ESCELL_UINT8 or ESCELL_UINT16 */
    const char *const *channels; /* the planes' names; NULL if they are the model's features, in order */
    const int32_t *mask;         /* each pixel's cell id, or 0; NULL for a map of regions, whose "cells" are tiles */
    double pixel_size;           /* in micrometres; 0 if it is not known */

    /* If `planes` is NULL, the image is read a region at a time, so it need not fit in memory. So is the mask, as the
     * plane -1, if `mask` is NULL and `read_mask` is not. Regions follow the blocks, such as tiles, where they can. */
    escell_read read, read_mask;
    void *user;
    size_t block_width, block_height; /* 0 if any region is as cheap as another */
} escell_image;

/* What a model says of one cell of an image. */
typedef struct escell_cell {
    int64_t id;    /* in the mask */
    int64_t entry; /* in the lexicon */
    float x, y;    /* the mean column and row of its pixels, from 0 */
    float confidence;
} escell_cell;

/* Is called ten times a second, on the thread that made the call. `total` is 0 until the main work begins; it counts
 * the steps of a training, or the cells or rows of an image. Return 0 to go on, or anything else to cancel. */
typedef int (*escell_progress)(void *user, int64_t done, int64_t total, double loss);

/* Names every cell of an image, by rising id, from its pixels or from escell_measure's features. On success
 * it returns 0, and sets `*cells` to an array of `*count`, which you release with escell_free. It corrects the image's
 * staining, unless `flags` holds ESCELL_AS_IS. It refuses what escell_correct would, and for a model of pixels those of
 * another size, unless `flags` holds ESCELL_ANY_SCALE. `progress` may be NULL. */
enum { ESCELL_ANY_SCALE = 1, ESCELL_AS_IS = 2 };
int escell_name_image(uintptr_t model, const escell_image *image, int flags, escell_progress progress, void *user,
                      escell_cell **cells, size_t *count, char *error, size_t error_size);

void escell_free(escell_cell *cells);

/* How to measure. Start from all zeros. */
typedef struct escell_measuring {
    uintptr_t model; /* if not 0, only its features are measured, in its order */

    /* Either of these measures nucleus and cytoplasm apart. Only the mask of `nuclei` is read. With `grow`, the image's
     * own mask holds the nuclei, and cells are grown from them by that many pixels. */
    const escell_image *nuclei;
    double grow;

    int threads;              /* 0 is every core */
    escell_progress progress; /* may be NULL */
    void *user;
} escell_measuring;

/* An image's cells, by rising id. */
typedef struct escell_measurements {
    size_t cells, feature_count;
    const char *const *features; /* such as "area" and "CD3 mean" */
    const int64_t *ids;
    const float *x, *y;
    float *values; /* a row of `feature_count` for each cell */
} escell_measurements;

/* Measures each cell of an image's mask, as the command does. `options` may be NULL. Returns NULL on failure. */
escell_measurements *escell_measure(const escell_image *image, const escell_measuring *options,
                                    char *error, size_t error_size);

/* Returns the names that an image file gives its channels, if any, followed by NULL. Returns NULL on failure. */
const char *const *escell_channels(const char *path, char *error, size_t error_size);

typedef struct escell_simulation {
    escell_image image;
    size_t cells;
    const char *const *classes; /* the true class of each cell; the ids start at 1 */
} escell_simulation;

/* Returns a simulated section of colon, to try a host on. The seed 0 gives that of the demo. Returns NULL on failure. */
escell_simulation *escell_simulate(uint64_t seed, char *error, size_t error_size);

/* Releases a result of escell_measure, escell_channels, escell_simulate or escell_compare, with all that it points to. */
void escell_release(const void *result);

/* Gives each of `count` items a colour, as 0xRRGGBB: a hue for each class, and shades of it for the items that share
 * one. Classes count from 0, and an item of the class -1 gets a hue of its own. Returns 0 on success. */
int escell_colours(const int32_t *classes, size_t count, uint32_t *rgb, char *error, size_t error_size);

/* ---- Training ---- */

/* One column of your table, where it lies. */
typedef struct escell_column {
    const char *name;
    int type;         /* ESCELL_FLOAT, ESCELL_DOUBLE, ESCELL_INT64 or ESCELL_TEXT */
    const void *data; /* the first cell's value. For ESCELL_TEXT, an int32_t index into `texts`, or -1 for none */
    size_t stride;    /* bytes from one cell's value to the next; 0 if they are side by side */
    const char *const *texts;
    size_t text_count;
} escell_column;

/* What to train on, and how. Start from all zeros. */
typedef struct escell_training {
    /* The cells: either columns in memory, or the path of a table or of a folder of tables. Columns get their
     * roles as those of a file do, so ids, coordinates and flags are not taken for measurements. */
    const escell_column *columns;
    size_t column_count;
    size_t cells;
    const char *path;

    /* If not NULL, the agents look at its pixels. The table is then optional, and holds only the labels: beside a
     * column "cell" of the mask's ids, or else a row for each cell, by rising id. */
    const escell_image *image;

    /* If not NULL, the path of a file of cell types and their markers, which takes the place of labels. */
    const char *cell_types;

    /* A JSON object with the keys of a settings file, nested or with dots, or NULL:
     * {"table": {"label": "Phenotype"}, "seed": 1, "training.steps": 500}
     * The key "from" names the folder of a run to continue: its symbols keep their numbers, words and colours.
     * The key "weight" names one of `columns`, which says how much each cell counts in training. */
    const char *settings;

    /* If not NULL, the run folder to write, with each cell's symbol and the report. A cancelled training then
     * leaves a checkpoint beside it. `force` allows an earlier run to be replaced; `resume` continues one. */
    const char *out;
    int force;
    int resume;

    int threads; /* 0 is every core; the result is the same */

    escell_progress progress; /* may be NULL */
    void *user;
} escell_training;

/* Is escell_name for a model that looks around each cell, and so has "niche_types" or "neighbours" in
 * escell_describe. `table` gives whole samples as `columns`, with their positions, and for niches their cell types.
 * Its `settings` may name columns, as in {"table.label": "Phenotype"}. `flags` is as for escell_name_image. Both arrays
 * have room for `table->cells` values. Returns 0 on success. */
int escell_name_table(uintptr_t model, const escell_training *table, int flags, int64_t *entries, float *confidence,
                      char *error, size_t error_size);

/* Learns a language. Returns the handle of the trained model, or 0 on failure or cancellation. */
uintptr_t escell_train(const escell_training *training, char *error, size_t error_size);

/* Is escell_train with the parts of some plugins, which the settings may then name. Each path is a program, which runs
 * with your rights until the training ends. */
uintptr_t escell_train_with(const escell_training *training, const char *const *plugins, size_t plugin_count,
                            char *error, size_t error_size);

/* Writes a run folder with its report, whole or not at all. The model must have a "run". `force` allows an earlier
 * run to be replaced; its edited lexicon.csv or to-label.csv is kept as NAME.edited.csv. Returns 0 on success. */
int escell_save(uintptr_t model, const char *folder, int force, char *error, size_t error_size);

/* Writes the sender as an ONNX file for "onnxruntime", "opencv" or "onnx-go". Returns 0 on success. */
int escell_export(uintptr_t model, const char *path, const char *target, char *error, size_t error_size);

/* A table in memory. */
typedef struct escell_table {
    const char *name;
    const escell_column *columns;
    size_t column_count;
    size_t rows;
} escell_table;

/* Which groups of samples to compare. Start from all zeros. */
typedef struct escell_study {
    /* A JSON object: {"paths": ["symbols.csv"], "by": "response"}. Its further keys are the flags of `escell compare`:
     * "samples", "patient", "reference", "niche", "touch", "measurements" (a list), "run", "out", "force", and
     * "table", as in {"label": "Phenotype"}. A path that is the name of one of `tables` means that table. */
    const char *options;
    const escell_table *tables;
    size_t table_count;

    int threads;              /* 0 is every core; the result is the same */
    escell_progress progress; /* may be NULL; it can only cancel */
    void *user;
} escell_study;

typedef struct escell_comparison {
    const char *design;       /* what was compared, in a sentence */
    const char *const *notes; /* what the user must know */
    size_t note_count;
    const escell_table *tables; /* those of the study's folder, named "composition", "tests" and so on */
    size_t table_count;
} escell_comparison;

/* Compares groups of samples. Returns a result for escell_release, or NULL on failure or cancellation. */
escell_comparison *escell_compare(const escell_study *study, char *error, size_t error_size);

#ifdef __cplusplus
}
#endif

#endif
