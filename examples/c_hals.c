/* HALS in C, on dense or sparse data, with each sweep beginning at a random atom.
   Usage: c_hals DATA START_A START_X OUT_A OUT_X OUT_SECONDS OUT_TRACE ITERATIONS BUDGET SEED */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    int32_t rows, columns, count, *starts, *places; /* a dense matrix has no starts or places */
    float *values;
} Matrix;

static void check(int is_fine, const char *what) {
    if (!is_fine) perror(what), exit(1);
}

static void *read_items(FILE *file, size_t count) {
    void *items = malloc(4 * count + 4);
    check(items && fread(items, 4, count, file) == count, "reading");
    return items;
}

static Matrix read_matrix(const char *path) {
    Matrix m = {0};
    FILE *file = fopen(path, "rb");
    check(file != NULL, path);
    int is_sparse = !strcmp(strrchr(path, '.'), ".csc");
    int32_t *header = read_items(file, 2 + is_sparse);
    m.rows = header[0], m.columns = header[1], m.count = is_sparse ? header[2] : m.rows * m.columns;
    if (is_sparse) m.starts = read_items(file, m.columns + 1), m.places = read_items(file, m.count);
    m.values = read_items(file, m.count);
    fclose(file);
    return m;
}

static void write_matrix(const char *path, Matrix m) {
    FILE *file = fopen(path, "wb");
    int32_t header[] = {m.rows, m.columns};
    check(file && fwrite(header, 4, 2, file) == 2, path);
    check(fwrite(m.values, 4, m.count, file) == (size_t)m.count && !fclose(file), path);
}

static Matrix transposed(Matrix m) {
    Matrix t = {m.columns, m.rows, m.count, NULL, NULL, malloc(4 * (size_t)m.count)};
    for (int i = 0; i < m.count; i++) t.values[i % m.rows * t.rows + i / m.rows] = m.values[i];
    return t;
}

/* Both factors are rank x length. Improve `own`, and return the cost less the data's energy. */
static double sweep(Matrix data, Matrix own, Matrix other, int is_atoms) {
    int rank = own.rows, first = rand() % rank;
    double *gram = calloc(rank * rank, 8), *target = calloc(own.count, 8), cost = 0;
    for (int n = 0; n < other.count; n += rank)
        for (int k = 0; k < rank; k++)
            for (int l = 0; l < rank; l++)
                gram[k * rank + l] += (double)other.values[n + k] * other.values[n + l];
    for (int j = 0, at = 0; j < data.columns; j++)
        for (; at < (data.starts ? data.starts[j + 1] : (j + 1) * data.rows); at++) {
            int i = data.starts ? data.places[at] : at - j * data.rows;
            double *sums = target + rank * (is_atoms ? i : j);
            float *with = other.values + rank * (is_atoms ? j : i);
            for (int k = 0; k < rank; k++) sums[k] += (double)data.values[at] * with[k];
        }
    for (int n = 0; n < own.count; n += rank)
        for (int turn = 0; turn < rank; turn++) {
            int k = (first + turn) % rank;
            double rest = target[n + k];
            for (int l = 0; l < rank; l++) rest -= l == k ? 0 : gram[k * rank + l] * own.values[n + l];
            if (gram[k * rank + k] > 0) own.values[n + k] = fmax(rest / gram[k * rank + k], 0);
        }
    for (int n = 0; is_atoms && n < own.count; n += rank)
        for (int k = 0; k < rank; k++) {
            cost -= own.values[n + k] * target[n + k];
            for (int l = 0; l < rank; l++)
                cost += gram[k * rank + l] * own.values[n + k] * own.values[n + l] / 2;
        }
    free(gram), free(target);
    return cost;
}

int main(int count, char **words) {
    if (count != 11) return fputs("See the usage at the top of c_hals.c.\n", stderr), 2;
    Matrix data = read_matrix(words[1]), atoms = transposed(read_matrix(words[2]));
    Matrix activations = read_matrix(words[3]);
    double budget = atof(words[9]), iterations = isfinite(budget) ? INFINITY : atof(words[8]);
    double energy = 0, seconds = 0;
    srand(atoi(words[10]) + 1);
    for (int i = 0; i < data.count; i++) energy += (double)data.values[i] * data.values[i] / 2;
    FILE *trace = fopen(words[7], "w"), *taken = fopen(words[6], "w");
    check(trace && taken, "writing");
    for (int done = 0; done < iterations && seconds < budget; done++) {
        clock_t started = clock();
        sweep(data, activations, atoms, 0);
        double cost = energy + sweep(data, atoms, activations, 1);
        seconds += (double)(clock() - started) / CLOCKS_PER_SEC;
        fprintf(trace, "%f %.12g\n", seconds, fmax(cost, 0));
    }
    fprintf(taken, "%f\n", seconds);
    check(!fclose(trace) && !fclose(taken), "writing");
    write_matrix(words[4], transposed(atoms));
    write_matrix(words[5], activations);
}
