/* What a scheduler gives a job, from what the job asks for. Pure, so that every client can get one answer. */
#pragma once

#include "lib/allocation/request.h"

typedef struct {
    /* The totals over all its nodes. It borrows the request's and the partition's text. */
    Run job;
    GString *tres;      /* job.tres, which here holds the total of GPUs too */
    bool is_whole;      /* the job takes whole nodes */
    GPtrArray *assumed; /* sentences: what the request left open */
} Allocation;

/* What the job would get if the partition were idle. Where that can vary, it gives the larger amount. */
Allocation *allocation_new(const JobRequest *request, const Partition *partition, GError **error);
void allocation_free(Allocation *allocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Allocation, allocation_free)
