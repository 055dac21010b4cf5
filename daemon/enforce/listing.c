#include "daemon/enforce/enforcer.h"
#include "sql/daemon/enforcer.sql.h"

static json_t *json_id(int32_t id) {
    return id ? json_integer(id) : json_null();
}

static json_t *row_of(const Step *step) {
    const Subject *subject = step_subject(step);
    const Want *want = step->want;
    json_t *row = json_pack("{so so so so ss ss sb ss? so so}", "account", json_id(subject->account),
                            "resource", json_id(subject->resource), "user_id", json_id(subject->user),
                            "account_name", json_text(want ? want->account : step->place.account), "wanted",
                            wanted_name(step_wanted(step)), "status", step_kind_name(step->kind), "is_hook",
                            step->place.is_hook, "cause", want ? want->verdict.cause : NULL, "reason",
                            json_text(want ? want->verdict.reason : NULL), "note", json_text(step->note));
    if (!step->place.is_hook)
        json_object_update_new(
            row, json_pack("{so so so so so}", "slurm_account", json_filled(step->place.account), "partition",
                           json_filled(step->place.partition), "limit_name", json_filled(step->place.limit),
                           "actual", json_limit(step->actual), "replaced",
                           json_limit(step->memory ? step->memory->replaced : LIMIT_UNSET)));
    return row;
}

json_t *listing_of(const Survey *survey) {
    json_t *rows = json_array();
    for (guint i = 0; i < survey->steps->len; i++)
        json_array_append_new(rows, row_of(step_at(survey, i)));
    return rows;
}

/* A confirmation is for the stops that were listed, and must not let a later mass stop through. */
static void spend_confirmations(const Enforcer *enforcer, const Survey *survey) {
    g_autoptr(GHashTable) pending = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < survey->steps->len; i++)
        if (step_at(survey, i)->kind == STEP_SET)
            g_hash_table_add(pending, (char *)step_at(survey, i)->want->account);
    g_autoptr(json_t) spent = json_array();
    for (size_t i = 0; i < json_array_size(survey->confirmed); i++)
        if (!g_hash_table_contains(pending, json_string_value(json_array_get(survey->confirmed, i))))
            json_array_append(spent, json_array_get(survey->confirmed, i));
    if (json_array_size(spent) > 0)
        db_queue(enforcer->db, sql_spend_confirmations, DB_INT(enforcer->cluster->id), DB_JSON(spent));
}

bool listing_store(Enforcer *enforcer, const Survey *survey, GError **error) {
    g_autoptr(json_t) listing = listing_of(survey);
    spend_confirmations(enforcer, survey);
    if (json_equal(listing, enforcer->listing))
        return true;
    db_queue(enforcer->db, sql_clear_enforcement_steps, DB_INT(enforcer->cluster->id));
    if (!db_exec(enforcer->db, error, sql_list_enforcement_steps, DB_INT(enforcer->cluster->id),
                 DB_JSON(listing)))
        return false;
    json_decref(enforcer->listing);
    enforcer->listing = g_steal_pointer(&listing);
    return true;
}
