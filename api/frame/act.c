#include "api/frame/act.h"

Act request_act(const Request *request) {
    return (Act){request->caller.actor,
                 field_text(request->upload ? request->query : request->body, "reason")};
}

Entry act_entry(const Request *request, const char *kind, const json_t *detail) {
    Act act = request_act(request);
    return (Entry){kind, act.actor, request->account.id, .reason = act.reason, .detail = detail};
}

void act_journal(Request *request, const char *kind, json_t *detail) {
    Entry entry = act_entry(request, kind, detail);
    journal_queue(request->db, &entry);
    json_decref(detail);
}

json_t *reply_with_entry(Request *request, const char *kind, json_t *detail, json_t *reply, GError **error) {
    g_autoptr(json_t) owned_detail = detail;
    g_autoptr(json_t) owned = reply;
    Entry entry = act_entry(request, kind, owned_detail);
    int64_t id = owned ? journal_add(request->db, &entry, error) : 0;
    if (!id)
        return NULL;
    json_object_set_new(owned, "entry", json_integer(id));
    return g_steal_pointer(&owned);
}
