/* The JSON is stored in the database. A member that is renamed is 0 until the next read. */
#include "lib/allocation/partition.h"

#include "lib/allocation/members.h"

#include <string.h>

#define OF_PARTITION(member, type)                                                                           \
    { #member, MEMBER_##type, offsetof(Partition, member) }
#define OF_GROUP(member, type)                                                                               \
    { #member, MEMBER_##type, offsetof(NodeGroup, member) }

static const StructMember partition_members[] = {
    OF_PARTITION(name, TEXT),
    OF_PARTITION(is_default, FLAG),
    OF_PARTITION(is_hidden, FLAG),
    OF_PARTITION(default_limit_s, COUNT),
    OF_PARTITION(longest_limit_s, COUNT),
    OF_PARTITION(min_nodes, COUNT),
    OF_PARTITION(default_memory.kib, COUNT),
    OF_PARTITION(default_memory.per, ENUM),
    OF_PARTITION(default_mem_per_gpu_kib, COUNT),
    OF_PARTITION(default_cpus_per_gpu, COUNT),
    OF_PARTITION(max_mem_per_cpu_kib, COUNT),
    OF_PARTITION(gives, ENUM),
    OF_PARTITION(allows_core_spec, FLAG),
    OF_PARTITION(billing_weights, TEXT),
    OF_PARTITION(priority_flags, TEXT),
    {0},
};

static const StructMember group_members[] = {
    OF_GROUP(count, COUNT),
    OF_GROUP(weight, COUNT),
    OF_GROUP(cpus, COUNT),
    OF_GROUP(sockets, COUNT),
    OF_GROUP(threads_per_core, COUNT),
    OF_GROUP(mem_kib, COUNT),
    OF_GROUP(gpus, COUNT),
    OF_GROUP(gres, TEXT),
    OF_GROUP(features, TEXT),
    OF_GROUP(names, TEXT),
    {0},
};

json_t *partition_to_json(const Partition *partition) {
    json_t *object = members_to_json(partition, partition_members), *groups = json_array();
    for (size_t i = 0; i < partition->group_count; i++)
        json_array_append_new(groups, members_to_json(&partition->groups[i], group_members));
    json_object_set_new(object, "groups", groups);
    return object;
}

Partition partition_from_json(const json_t *object) {
    const json_t *groups = json_object_get(object, "groups");
    Partition partition = {.groups = g_new0(NodeGroup, json_array_size(groups)),
                           .group_count = json_array_size(groups)};
    members_from_json(&partition, partition_members, object);
    for (size_t i = 0; i < partition.group_count; i++)
        members_from_json(&partition.groups[i], group_members, json_array_get(groups, i));
    return partition;
}

Partition partition_find(const json_t *facts, const char *wanted) {
    g_autofree char *first = wanted ? g_strndup(wanted, strcspn(wanted, ",")) : NULL;
    const json_t *all = json_object_get(facts, "partitions");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *each = json_array_get(all, i);
        if (first ? g_strcmp0(json_get_text(each, "name"), first) == 0 : json_get_flag(each, "is_default"))
            return partition_from_json(each);
    }
    return (Partition){0};
}

void partition_clear(Partition *partition) {
    g_clear_pointer(&partition->groups, g_free);
}
