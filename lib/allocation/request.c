#include "lib/allocation/request.h"

#include "lib/allocation/hostlist.h"
#include "lib/allocation/members.h"

#define AS_COUNT(member)                                                                                     \
    { #member, MEMBER_COUNT, offsetof(JobRequest, member) }
#define AS_FLAG(member)                                                                                      \
    { #member, MEMBER_FLAG, offsetof(JobRequest, member) }
#define AS_TEXT(member)                                                                                      \
    { #member, MEMBER_TEXT, offsetof(JobRequest, member) }
#define AS_NOTHING(member) NULL
#define AS_NAME(member) #member

#define TRES_ITEM "[^,=\\s]+=\\d{1,16}"

static const StructMember members[] = {
    JOB_OPTIONS(AS_COUNT, AS_FLAG, AS_TEXT, AS_TEXT),
    AS_COUNT(node_mem_kib),
    {0},
};

static const char *const memory_units[] = {MEMORY_UNITS};

json_t *job_options_to_json(const JobRequest *request) {
    json_t *options = members_to_json(request, members);
    /* "--gres=none" is an empty list. */
    for (const StructMember *each = members; each->name; each++)
        if (g_strcmp0(json_get_text(options, each->name), "") == 0)
            json_object_del(options, each->name);
    if (request->memory.kib) {
        json_object_set_new(options, "mem_kib", json_integer(MAX(request->memory.kib, 0)));
        json_object_set_new(options, "mem_per", json_string(memory_units[request->memory.per]));
    }
    if (request->limit_s == ALL_THERE_IS)
        json_object_set_new(options, "has_no_limit", json_true());
    return options;
}

static bool check_lists(const json_t *options, GError **error) {
    static const char *const tres_lists[] = {JOB_OPTIONS(AS_NOTHING, AS_NOTHING, AS_NOTHING, AS_NAME)};
    for (size_t i = 0; i < G_N_ELEMENTS(tres_lists); i++) {
        const char *list = tres_lists[i] ? json_get_text(options, tres_lists[i]) : NULL;
        if (list && !g_regex_match_simple("^" TRES_ITEM "(," TRES_ITEM ")*,?\\z", list, G_REGEX_RAW, 0))
            return fail(error, ERROR_INVALID, "bad_field",
                        "options.%s must be a list such as gres/gpu:h100=2", tres_lists[i]);
    }
    static const char *const host_lists[] = {"node_list", "excluded_nodes"};
    for (size_t i = 0; i < G_N_ELEMENTS(host_lists); i++) {
        const char *list = json_get_text(options, host_lists[i]);
        g_autoptr(GHashTable) names = list ? hostlist_expand(list) : NULL;
        if (list && !names)
            return fail(error, ERROR_INVALID, "bad_field",
                        "options.%s must be a list such as n[01-04],big, of at most %d nodes", host_lists[i],
                        HOSTLIST_NAMES_MAX);
    }
    return true;
}

bool job_options_from_json(JobRequest *request, const json_t *options, GError **error) {
    members_from_json(request, members, options);
    if (json_object_get(options, "mem_kib")) {
        int64_t kib = json_get_integer(options, "mem_kib");
        request->memory.kib = kib ? kib : ALL_THERE_IS;
        for (unsigned per = 0; per < G_N_ELEMENTS(memory_units); per++)
            if (g_strcmp0(json_get_text(options, "mem_per"), memory_units[per]) == 0)
                request->memory.per = per;
    }
    if (json_get_flag(options, "has_no_limit"))
        request->limit_s = ALL_THERE_IS;
    return check_lists(options, error);
}
