#include "lib/policy/plan.h"

#include "lib/policy/aim.h"

enum {
    MASS_STOP_ACCOUNTS = 5
};

static guint hash_place(const void *pointer) {
    const Place *place = pointer;
    return g_str_hash(place->account) * 31 + g_str_hash(place->user);
}

static gboolean is_same_place(const void *left, const void *right) {
    const Place *a = left, *b = right;
    return a->is_hook == b->is_hook && g_str_equal(a->account, b->account) && g_str_equal(a->user, b->user) &&
           g_str_equal(a->partition, b->partition) && g_str_equal(a->limit, b->limit);
}

static void clear_step(void *pointer) {
    g_free(((Step *)pointer)->note);
}

static void aim_at_hook(const Want *want, GArray *steps) {
    for (const GSList *name = want->names; name; name = name->next) {
        Place place = {name->data, want->user ? want->user : "", "", want->resource ? want->resource : "",
                       .is_hook = true};
        Step step = {STEP_SET, place, want, .actual = LIMIT_UNSET};
        if (!g_str_equal(place.account, want->account))
            step.note = g_strdup_printf("under the name %s", place.account);
        g_array_append_val(steps, step);
    }
}

static StepKind kind_when_wanted(const Step *step) {
    const Memory *memory = step->memory;
    if (step->place.is_hook)
        return memory && memory->stage == STAGE_SET && memory->state == step->want->verdict.wanted
                   ? STEP_IN_FORCE
                   : STEP_SET;
    if (!memory)
        return step->actual == 0 ? STEP_BY_HAND : STEP_SET;
    if (step->actual == 0)
        return memory->stage == STAGE_OVERRIDDEN ? STEP_BY_HAND : STEP_IN_FORCE;
    return memory->stage == STAGE_SET || memory->stage == STAGE_OVERRIDDEN ? STEP_OVERRIDDEN : STEP_SET;
}

static GHashTable *index_associations(const Scene *scene) {
    GHashTable *by_place = g_hash_table_new_full(hash_place, is_same_place, g_free, NULL);
    for (guint i = 0; scene->associations && i < scene->associations->len; i++) {
        PlanAssociation *at = &g_array_index(scene->associations, PlanAssociation, i);
        Place place = {at->account, at->user, at->partition, ""};
        g_hash_table_insert(by_place, g_memdup2(&place, sizeof place), at);
    }
    return by_place;
}

static Step step_when_unwanted(const Scene *scene, GHashTable *associations, const Memory *memory) {
    Step step = {STEP_FORGET, memory->place, .memory = memory, .actual = LIMIT_UNSET};
    Place place = {memory->place.account, memory->place.user, memory->place.partition, ""};
    const PlanAssociation *at = memory->place.is_hook ? NULL : g_hash_table_lookup(associations, &place);
    if (at)
        step.actual = scene->read_limit(at->limits, memory->place.limit);
    if (memory->place.is_hook ? scene->has_hook : step.actual == 0 && memory->stage != STAGE_OVERRIDDEN)
        step.kind = STEP_RESTORE;
    return step;
}

/* `unclaimed` loses the memory of each place that is wanted. Of two wants for one place the first counts. */
static void add_wanted(GArray *steps, GArray *aimed, GHashTable *unclaimed) {
    g_autoptr(GHashTable) taken = g_hash_table_new(hash_place, is_same_place);
    for (guint i = 0; i < aimed->len; i++) {
        Step step = g_array_index(aimed, Step, i);
        if (step.kind == STEP_SET) {
            if (!g_hash_table_add(taken, &g_array_index(aimed, Step, i).place))
                continue;
            g_hash_table_steal_extended(unclaimed, &step.place, NULL, (void **)&step.memory);
            step.kind = kind_when_wanted(&step);
        }
        g_array_append_val(steps, step);
    }
}

GArray *plan_make(const Scene *scene) {
    g_autoptr(GArray) aimed = g_array_new(FALSE, FALSE, sizeof(Step));
    if (scene->associations)
        aim_at_associations(scene, aimed);
    for (guint i = 0; scene->has_hook && i < scene->wants->len; i++)
        aim_at_hook(scene->wants->pdata[i], aimed);

    Memory *memories = (Memory *)scene->memories->data;
    g_autoptr(GHashTable) unclaimed = g_hash_table_new(hash_place, is_same_place);
    for (guint i = 0; i < scene->memories->len; i++)
        if (memories[i].place.is_hook || scene->associations)
            g_hash_table_insert(unclaimed, &memories[i].place, &memories[i]);

    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_set_clear_func(steps, clear_step);
    add_wanted(steps, aimed, unclaimed);
    g_autoptr(GHashTable) associations = g_hash_table_size(unclaimed) ? index_associations(scene) : NULL;
    for (guint i = 0; i < scene->memories->len; i++) {
        if (!g_hash_table_contains(unclaimed, &memories[i].place))
            continue;
        Step step = step_when_unwanted(scene, associations, &memories[i]);
        g_array_append_val(steps, step);
    }
    return steps;
}

static bool is_new_stop(const Step *step, GHashTable *confirmed) {
    return step->kind == STEP_SET && step->want->verdict.wanted == WANT_STOP &&
           !(step->memory && step->memory->state == WANT_STOP) &&
           !g_hash_table_contains(confirmed, step->want->account);
}

void plan_hold_mass_stop(GArray *steps, GHashTable *confirmed, size_t running_count, int percent) {
    Step *all = (Step *)steps->data;
    g_autoptr(GHashTable) accounts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < steps->len; i++)
        if (is_new_stop(&all[i], confirmed))
            g_hash_table_add(accounts, (char *)all[i].want->account);
    size_t count = g_hash_table_size(accounts);
    if (count <= MASS_STOP_ACCOUNTS || count * 100 <= (count + running_count) * (size_t)percent)
        return;
    for (guint i = 0; i < steps->len; i++)
        if (is_new_stop(&all[i], confirmed))
            all[i].kind = STEP_UNCONFIRMED;
}

const char *step_kind_name(StepKind kind) {
    static const char *const names[] = {
        [STEP_IN_FORCE] = "in_force", [STEP_SET] = "to_set",          [STEP_RESTORE] = "to_restore",
        [STEP_FORGET] = "to_forget",  [STEP_BY_HAND] = "set_by_hand", [STEP_OVERRIDDEN] = "overridden",
        [STEP_BLOCKED] = "blocked",   [STEP_UNMATCHED] = "unmatched", [STEP_UNCONFIRMED] = "unconfirmed",
    };
    return names[kind];
}
