#include "lib/allocation/members.h"

#define MEMBER_OF(type, base, member) G_STRUCT_MEMBER(type, base, (member)->offset)

json_t *members_to_json(const void *from, const StructMember *members) {
    json_t *object = json_object();
    for (const StructMember *each = members; each->name; each++) {
        if (each->type == MEMBER_COUNT && MEMBER_OF(int64_t, from, each))
            json_object_set_new(object, each->name, json_integer(MEMBER_OF(int64_t, from, each)));
        else if (each->type == MEMBER_ENUM && MEMBER_OF(int, from, each))
            json_object_set_new(object, each->name, json_integer(MEMBER_OF(int, from, each)));
        else if (each->type == MEMBER_FLAG && MEMBER_OF(bool, from, each))
            json_object_set_new(object, each->name, json_true());
        else if (each->type == MEMBER_TEXT && MEMBER_OF(const char *, from, each))
            json_object_set_new(object, each->name, json_text(MEMBER_OF(const char *, from, each)));
    }
    return object;
}

void members_from_json(void *to, const StructMember *members, const json_t *object) {
    for (const StructMember *each = members; each->name; each++) {
        if (each->type == MEMBER_COUNT)
            MEMBER_OF(int64_t, to, each) = json_get_integer(object, each->name);
        else if (each->type == MEMBER_ENUM)
            MEMBER_OF(int, to, each) = (int)json_get_integer(object, each->name);
        else if (each->type == MEMBER_FLAG)
            MEMBER_OF(bool, to, each) = json_get_flag(object, each->name);
        else
            MEMBER_OF(const char *, to, each) = json_get_text(object, each->name);
    }
}
