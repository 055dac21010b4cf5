#include "daemon/enforce/enforcer.h"
#include "lib/ingest/ingest.h"
#include "sql/daemon/enforcer.sql.h"

static bool follow_tariff(Enforcer *enforcer, int32_t tariff, int32_t last_class, GError **error) {
    if (enforcer->tariff && enforcer->tariff_id == tariff && enforcer->last_class == last_class)
        return true;
    g_clear_pointer(&enforcer->kinds, kinds_free);
    g_clear_pointer(&enforcer->tariff, tariff_unref);
    enforcer->tariff = ingest_load_tariff(enforcer->db, tariff, error);
    enforcer->tariff_id = tariff;
    enforcer->last_class = last_class;
    return enforcer->tariff;
}

static bool read_standing(Enforcer *enforcer, Survey *survey, GError **error) {
    g_autoptr(DbRows) row =
        db_query(enforcer->db, error, sql_enforcement_standing, DB_INT(enforcer->cluster->id));
    if (!row)
        return false;
    g_autoptr(json_t) rules = db_json(row, 0, 1);
    survey->book = policy_book_new(rules);
    survey->is_paused = db_bool(row, 0, 2);
    survey->confirmed = db_json(row, 0, 3);
    survey->is_backfilling = db_bool(row, 0, 5);
    bool needs_users = db_bool(row, 0, 6) || enforcer->cluster->submit_file;
    if (needs_users && !enforcer->needs_users)
        g_clear_pointer(&enforcer->slurm, slurm_accounts_free);
    enforcer->needs_users = needs_users;
    return follow_tariff(enforcer, db_id(row, 0, 0), db_id(row, 0, 4), error);
}

static bool read_memories(Enforcer *enforcer, Survey *survey, GError **error) {
    const DbRows *rows = survey->memory_rows =
        db_query(enforcer->db, error, sql_enforced_limits, DB_INT(enforcer->cluster->id));
    for (int row = 0; rows && row < db_count(rows); row++) {
        Memory memory = {.place = {db_text(rows, row, 0), db_text(rows, row, 1), db_text(rows, row, 2),
                                   db_text(rows, row, 3), db_bool(rows, row, 4)},
                         .subject = {db_id(rows, row, 5), db_id(rows, row, 6), db_id(rows, row, 7)},
                         .stage = (Stage)db_int(rows, row, 8),
                         .state = (Wanted)db_int(rows, row, 9),
                         .replaced = db_int(rows, row, 10)};
        g_array_append_val(survey->scene.memories, memory);
    }
    return rows;
}

static void plan(const Enforcer *enforcer, Survey *survey) {
    g_autoptr(GHashTable) confirmed = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(survey->confirmed); i++)
        g_hash_table_add(confirmed, (char *)json_string_value(json_array_get(survey->confirmed, i)));
    survey->steps = plan_make(&survey->scene);
    plan_hold_mass_stop(survey->steps, confirmed, survey->running_count, enforcer->cluster->confirm_percent);
}

static Survey *survey_new(const ClusterSettings *cluster) {
    Survey survey = {
        .strings = g_string_chunk_new(4096),
        .scene = {.wants = g_ptr_array_new_with_free_func(want_free),
                  .wants_by_payer =
                      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
                  .read_limit = limits_read,
                  .has_hook = cluster->enforce_hook,
                  .memories = g_array_new(FALSE, FALSE, sizeof(Memory))},
    };
    return g_memdup2(&survey, sizeof survey);
}

Survey *survey_take(Enforcer *enforcer, bool is_releasing, GError **error) {
    g_autoptr(Survey) survey = survey_new(enforcer->cluster);
    if (!read_standing(enforcer, survey, error) || !read_memories(enforcer, survey, error))
        return NULL;
    bool wants_nothing = is_releasing || enforcer->cluster->enforce == ENFORCE_OFF;
    bool needs_slurm = sets_limits(enforcer->cluster) && !(wants_nothing && survey->scene.memories->len == 0);
    if (needs_slurm && !(survey->scene.associations = limits_associations(enforcer, error)))
        return NULL;
    if (!wants_nothing && !wants_collect(enforcer, survey, error))
        return NULL;
    plan(enforcer, survey);
    escapes_note(enforcer, survey, &survey->escape);
    return g_steal_pointer(&survey);
}

void survey_free(Survey *survey) {
    if (!survey)
        return;
    g_clear_pointer(&survey->steps, g_array_unref);
    g_clear_pointer(&survey->scene.associations, g_array_unref);
    g_array_unref(survey->scene.memories);
    g_hash_table_unref(survey->scene.wants_by_payer);
    g_ptr_array_unref(survey->scene.wants);
    g_string_chunk_free(survey->strings);
    db_rows_free(survey->memory_rows);
    json_decref(survey->confirmed);
    policy_book_free(survey->book);
    g_clear_error(&survey->escape);
    g_free(survey);
}
