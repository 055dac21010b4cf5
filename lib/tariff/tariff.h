/* A cluster's tariff: see docs/tariffs.md. Once loaded it never changes, and threads may share it. */
#pragma once

#include "lib/base/run.h"

typedef struct Tariff Tariff;

enum {
    TARIFF_BYTES_MAX = 1024 * 1024
};

/* `file` is only for messages, which read "FILE:LINE:COLUMN: what is wrong". */
Tariff *tariff_parse(const char *file, const char *text, GError **error);
Tariff *tariff_load(const char *path, GError **error);

/* For a cluster that has none: cpu = cpus * hours, gpu = gpus * hours. */
Tariff *tariff_default(void);

Tariff *tariff_ref(Tariff *tariff);
void tariff_unref(Tariff *tariff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tariff, tariff_unref)

const char *tariff_text(const Tariff *tariff);
bool tariff_is_default(const Tariff *tariff);

int tariff_resource_count(const Tariff *tariff);
const char *tariff_resource_name(const Tariff *tariff, int index);
const char *tariff_resource_unit(const Tariff *tariff, int index);

/* The index of a resource, or -1. */
int tariff_find_resource(const Tariff *tariff, const char *name);

/* Whether any `refuse` or `warn` line reads these, so that a quote need not fetch what none does. */
bool tariff_reads_open_jobs(const Tariff *tariff);
bool tariff_reads_pools(const Tariff *tariff);

typedef enum {
    MENTION_PARTITION,
    MENTION_QOS,
    MENTION_GPU_TYPE,
    MENTION_TRES,
} TariffMention;

/* The names of that kind in its lines, with repeats. They last as long as the tariff. */
GPtrArray *tariff_mentions(const Tariff *tariff, TariffMention kind);

/* Refuses a tariff that reads a TRES which is not among `tracked`: names such as "gres/gpu", then NULL. */
bool tariff_check_tres(const Tariff *tariff, const char *const *tracked, GError **error);
