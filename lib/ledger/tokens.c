#include "lib/ledger/tokens.h"

#include "sql/ledger/tokens.sql.h"

#include <errno.h>
#include <unistd.h>

char *token_new_secret(GError **error) {
    unsigned char bits[32];
    if (getentropy(bits, sizeof bits) != 0)
        return fail_null(error, ERROR_INTERNAL, "internal", "cannot get random bits: %s", g_strerror(errno));
    GString *secret = g_string_new("allot_");
    for (size_t i = 0; i < sizeof bits; i++)
        g_string_append_printf(secret, "%02x", bits[i]);
    return g_string_free(secret, FALSE);
}

char *token_digest(const char *secret) {
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

char *token_create(Db *db, const TokenRequest *token, Actor actor, int32_t *id, GError **error) {
    g_autofree char *secret = token_new_secret(error);
    if (!secret)
        return NULL;
    g_autofree char *digest = token_digest(secret);
    g_autoptr(DbRows) made = db_query(db, error, sql_create_token, DB_TEXT(digest), DB_TEXT(token->name),
                                      DB_TEXT(token->role), DB_ID(token->user), DB_ID(token->cluster),
                                      DB_INSTANT(token->expires_at), DB_JSON(token->accounts));
    if (!made)
        return NULL;
    *id = db_id(made, 0, 0);
    g_autoptr(json_t) detail = json_pack("{siss}", "token", *id, "role", token->role);
    journal_queue(
        db, &(Entry){.kind = "token_created", .actor = actor, .reason = token->reason, .detail = detail});
    return g_steal_pointer(&secret);
}

bool token_revoke(Db *db, int64_t id, const Act *act, GError **error) {
    g_autoptr(DbRows) revoked = db_query(db, error, sql_revoke_token, DB_INT(id));
    if (revoked && db_count(revoked) > 0) {
        g_autoptr(json_t) detail = db_row_json(revoked, 0);
        journal_queue(db, &(Entry){"token_revoked", act->actor, .reason = act->reason, .detail = detail});
    }
    return revoked;
}

bool tokens_exist(Db *db, bool *exist, GError **error) {
    g_autoptr(DbRows) rows = db_query(db, error, sql_has_tokens);
    *exist = rows && db_bool(rows, 0, 0);
    return rows;
}
