#include "api/auth/munge.h"

#include "lib/base/text.h"
#include "lib/ledger/uids.h"
#include "sql/api/sessions.sql.h"

#include <munge.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LOOK_UP_WAIT_MS = 5000,
    LOOK_UP_PAUSE_MS = 20,
};

/* What a credential proves. */
typedef struct {
    json_t *payload; /* NULL until a munged has accepted it */
    uid_t uid;
    GString *clusters; /* the ids of all that have the key which made it, each after a comma */
    const char *realm;
    bool has_several_realms;
} Proof;

static void proof_clear(Proof *proof) {
    json_decref(proof->payload);
    g_string_free(proof->clusters, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Proof, proof_clear)

#define refuse(error, ...) fail(error, ERROR_UNAUTHENTICATED, "bad_credential", __VA_ARGS__)

char *munge_challenge(const Service *service) {
    if (!service->options.munge_clusters->id)
        return g_strdup("Bearer");
    return g_strdup_printf("Bearer, Munge ledger=%s, uid=%u", service->public_id, geteuid());
}

static munge_err_t decode_at(const char *socket, const char *text, Proof *proof) {
    munge_ctx_t context = munge_ctx_create();
    void *payload = NULL;
    int length = 0;
    uid_t uid;
    munge_err_t outcome = socket ? munge_ctx_set(context, MUNGE_OPT_SOCKET, socket) : EMUNGE_SUCCESS;
    if (outcome == EMUNGE_SUCCESS)
        outcome = munge_decode(text, context, &payload, &length, &uid, NULL);
    if (outcome == EMUNGE_SUCCESS && !proof->payload) {
        json_t *parsed = json_loadb(payload, (size_t)length, 0, NULL);
        proof->payload = parsed ? parsed : json_null();
        proof->uid = uid;
    }
    free(payload);
    munge_ctx_destroy(context);
    return outcome;
}

static void add_clusters_at(const MungeCluster *cluster, Proof *proof) {
    for (const char *socket = cluster->socket; cluster->id; cluster++) {
        if (g_strcmp0(cluster->socket, socket) != 0)
            continue;
        proof->has_several_realms |= proof->clusters->len > 0 && g_strcmp0(proof->realm, cluster->realm) != 0;
        proof->realm = cluster->realm;
        g_string_append_printf(proof->clusters, ",%d", cluster->id);
    }
}

static bool is_first_at_its_socket(const MungeCluster *all, const MungeCluster *cluster) {
    while (g_strcmp0(all->socket, cluster->socket) != 0)
        all++;
    return all == cluster;
}

/* The key decides which clusters vouch for the caller. If the caller chose, they could pick one on
 * which their uid is somebody else's. */
static bool decode(const MungeCluster *all, const char *text, Proof *proof, GError **error) {
    munge_err_t failure = EMUNGE_CRED_INVALID; /* which is also what another key gives */
    for (const MungeCluster *cluster = all; cluster->id; cluster++) {
        if (!is_first_at_its_socket(all, cluster))
            continue;
        munge_err_t outcome = decode_at(cluster->socket, text, proof);
        /* Two paths can lead to one munged. */
        if (outcome == EMUNGE_SUCCESS || (outcome == EMUNGE_CRED_REPLAYED && proof->payload))
            add_clusters_at(cluster, proof);
        else if (outcome != EMUNGE_CRED_INVALID &&
                 (failure == EMUNGE_CRED_INVALID || failure == EMUNGE_SOCKET))
            failure = outcome;
    }
    if (proof->payload)
        return true;
    if (failure == EMUNGE_SOCKET)
        return fail(error, ERROR_UNAVAILABLE, "munge_unavailable",
                    "allotd cannot reach munged: ask an admin to check munged and the setting munge_socket");
    return refuse(error, "MUNGE refuses the credential: %s", munge_strerror(failure));
}

/* libmicrohttpd has read a "+" in the request's query as a space, so the target's must be read alike. */
static bool is_for_target(const Request *request, const char *target) {
    size_t length = strlen(request->target);
    if (!target || strcspn(target, "?") != length || !g_str_has_prefix(target, request->target))
        return false;
    g_autoptr(json_t) query = json_object();
    GUriParamsIter parameters;
    g_uri_params_iter_init(&parameters, target + length + (target[length] == '?'), -1, "&",
                           G_URI_PARAMS_WWW_FORM);
    for (char *name, *value; g_uri_params_iter_next(&parameters, &name, &value, NULL);
         g_free(name), g_free(value))
        json_object_set_new(query, name, json_string(value));
    return json_equal(query, request->query);
}

static bool check_purpose(const Request *request, const json_t *payload, GError **error) {
    if (g_strcmp0(json_get_text(payload, "ledger"), request->service->public_id) != 0)
        return refuse(error, "the MUNGE credential was not made for this ledger");
    if (g_strcmp0(json_get_text(payload, "method"), request->method) != 0 ||
        !is_for_target(request, json_get_text(payload, "target")) || !json_get_text(payload, "body_sha256"))
        return refuse(error, "the MUNGE credential was made for another request");
    return json_get_text(payload, "nonce") || refuse(error, "the MUNGE credential has no nonce");
}

bool munge_check_body(const Request *request, GError **error) {
    const char *promised = request->credential ? request->credential->body_digest : NULL;
    if (!promised)
        return true;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, request->content->str,
                                                            (gssize)request->content->len);
    return g_str_equal(digest, promised) || refuse(error, "the MUNGE credential was made for another body");
}

/* It goes by the nonce, since one credential can be spelled in many ways. */
static void use_up(Request *request, const Proof *proof) {
    g_autofree char *use = g_strdup_printf("%u %s", proof->uid, json_get_text(proof->payload, "nonce"));
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, use, -1);
    db_queue(request->db, sql_use_credential, DB_TEXT(digest));
}

/* Asks the clusters if the cache has no answer that is new enough. */
static bool look_up(Request *request, const Credential *credential, UidAnswer *person, GError **error) {
    if (!uid_find(request->db, credential->uid_clusters, credential->uid, person, error))
        return false;
    if (person->is_complete)
        return true;
    if (!uid_ask(request->db, credential->uid_clusters, credential->uid, error))
        return false;
    for (int waited_ms = 0; waited_ms < LOOK_UP_WAIT_MS; waited_ms += LOOK_UP_PAUSE_MS) {
        request_borrow(request, NULL, NULL);
        g_usleep((gulong)LOOK_UP_PAUSE_MS * 1000);
        if (!request_borrow(request, request->service->pool, error) ||
            !uid_find(request->db, credential->uid_clusters, credential->uid, person, error))
            return false;
        if (person->is_complete || request->service->is_stopping)
            break;
    }
    return person->name || person->is_complete ||
           fail(error, ERROR_UNAVAILABLE, "uid_unavailable",
                "the name of uid %u has not been looked up yet: try again in a minute", credential->uid);
}

bool munge_find_groups(Request *request, Credential *credential, GError **error) {
    g_auto(UidAnswer) person = {0};
    if (!look_up(request, credential, &person, error))
        return false;
    if (!person.is_disputed && g_strcmp0(person.name, credential->user) == 0)
        credential->groups = request_keep(request, g_steal_pointer(&person.groups), g_free);
    return true;
}

static bool find_person(Request *request, const Proof *proof, Credential *credential, GError **error) {
    g_auto(UidAnswer) person = {0};
    g_autoptr(GError) failure = NULL;
    use_up(request, proof);
    if (!look_up(request, credential, &person, &failure)) {
        if (error_is(failure, "duplicate"))
            return refuse(error, "the MUNGE credential has been used before");
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (proof->has_several_realms || person.is_disputed)
        return fail(error, ERROR_UNAUTHENTICATED, "ambiguous_uid",
                    "clusters that share a MUNGE key disagree on who uid %u is: ask an admin to fix that",
                    proof->uid);
    if (!person.name)
        return fail(error, ERROR_UNAUTHENTICATED, "unknown_uid", "the cluster has no user with uid %u",
                    proof->uid);
    credential->user = request_keep(request, g_steal_pointer(&person.name), g_free);
    credential->groups = request_keep(request, g_steal_pointer(&person.groups), g_free);
    return true;
}

bool munge_sign_in(Request *request, const char *text, Credential *credential, GError **error) {
    const MungeCluster *clusters = request->service->options.munge_clusters;
    if (!clusters->id)
        return true;
    g_auto(Proof) proof = {.clusters = g_string_new(NULL)};
    /* A munged that hangs must not hold the connections that other callers need. */
    request_borrow(request, NULL, NULL);
    if (!decode(clusters, text, &proof, error) || !check_purpose(request, proof.payload, error))
        return false;
    credential->uid = proof.uid;
    credential->uid_clusters =
        request_keep(request, g_strdup_printf("{%s}", proof.clusters->str + 1), g_free);
    credential->body_digest =
        request_keep(request, g_strdup(json_get_text(proof.payload, "body_sha256")), g_free);
    return request_borrow(request, request->service->pool, error) &&
           find_person(request, &proof, credential, error);
}
