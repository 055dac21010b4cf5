/* What a tariff must know of a reservation. slurmdbd has only its associations, its nodes' names and its
 * CPUs, so the rest comes from the associations and from slurmctld. */
#pragma once

#include "daemon/source/command.h"

/* A row of slurmdbd's. */
typedef struct {
    int64_t id, start, end;
    const char *flags, *associations, *tres, *nodes, *name;
} ListedReservation;

/* Each is NULL where it is not known. */
typedef struct {
    const char *account, *qos, *partition;
    const char *tres; /* as tres_read takes it */
} ReservationFacts;

/* False for maintenance, and where its jobs can use more than it holds: those jobs pay as usual. */
bool reservation_is_paid(const ListedReservation *reservation);

/* Slurm's associations, nodes and live reservations at one moment. */
typedef struct ClusterLayout ClusterLayout;

ClusterLayout *cluster_layout_read(const ClusterSettings *cluster, Bounds bounds, GError **error);
void cluster_layout_free(ClusterLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClusterLayout, cluster_layout_free)

/* The texts last as long as the layout. */
ReservationFacts reservation_facts(ClusterLayout *layout, const ListedReservation *reservation);
