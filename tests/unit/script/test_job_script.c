#include "cli/script/script.h"
#include "lib/allocation/scontrol.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const Partition unknown;

/* "COUNT x NODES CPUS MIB SECONDS TRES | each assumption", or the error. */
static const char *asked_of(const char *text, const Partition *partition, const char *option,
                            const char *value) {
    int fd = memfd_create("script", 0);
    cr_assert_eq(pwrite(fd, text, strlen(text), 0), strlen(text));
    g_autoptr(JobScript) script = job_script_new();
    g_autoptr(GError) error = NULL;
    bool is_read = job_script_read(script, fd, "job", &error) &&
                   (!option || job_script_set_option(script, FROM_COMMAND_LINE, option, value, &error));
    close(fd);
    g_autoptr(GString) said = g_string_new(NULL);
    for (int index = 0; is_read && index < script->component_count; index++) {
        JobRequest request = job_script_request(script, index);
        g_autoptr(json_t) options = job_options_to_json(&request);
        cr_expect(job_options_from_json(&(JobRequest){0}, options, NULL), "allotd would refuse %s", text);
        g_autoptr(Allocation) allocation = allocation_new(&request, partition, &error);
        if (!allocation)
            break;
        Run job = allocation->job;
        g_string_append_printf(said, "%" PRId64 " x %" PRId64 "n %" PRId64 "c %" PRId64 "M %" PRId64 "s %s |",
                               job_script_count(script), job.nodes, job.cpus, job.mem_kib / 1024, job.limit_s,
                               job.tres);
        for (guint i = 0; i < allocation->assumed->len; i++)
            g_string_append_printf(said, " %s |", (char *)allocation->assumed->pdata[i]);
    }
    for (guint i = 0; i < script->notes->len; i++)
        g_string_append_printf(said, " %s |", (char *)script->notes->pdata[i]);
    return g_intern_string(error ? error->message : said->str);
}

static void expect_all(const char *const cases[][2], const Partition *partition) {
    for (; **cases; cases++) {
        const char *said = asked_of((*cases)[0], partition, NULL, NULL);
        cr_expect(g_pattern_match_simple((*cases)[1], said), "%s: \"%s\" is not \"%s\"", (*cases)[0], said,
                  (*cases)[1]);
    }
}

#define EXPECT(partition, ...) expect_all((const char *const[][2]){__VA_ARGS__, {NULL}}, partition)

Test(job_script, times) {
    EXPECT(&unknown, {"#SBATCH -t 90", "* 5400s *"}, {"#SBATCH -t1:30", "* 120s *"},
           {"#SBATCH --time 1:30:00", "* 5400s *"}, {"#SBATCH --time=2-3", "* 183600s *"},
           {"#SBATCH --time=2-3:30", "* 185400s *"}, {"#SBATCH --time=1-00:00:01", "* 86460s *"},
           {"#SBATCH --time=00:90:00", "* 5400s *"}, {"#SBATCH -t 0", "a job with no time limit*"},
           {"#SBATCH -t UNLIMITED", "a job with no time limit*"}, {"#PBS -l walltime=90", "* 90s *"},
           {"#PBS -l walltime=100:00:30", "* 360030s *"}, {"#SBATCH -n1", "* 3600s *limit of 1 hour*"});
}

Test(job_script, sizes) {
    EXPECT(&unknown, {"#SBATCH -N2 --ntasks-per-node=8 -c 4 --mem=10G", "1 x 2n 64c 20480M *"},
           {"#SBATCH -n 10 --ntasks-per-node=4 --mem-per-cpu=500", "1 x 3n 12c 6000M *"},
           {"#SBATCH -N4 -n2 --mem=2gb", "1 x 2n 2c 4096M *"}, {"#SBATCH -N 2-8", "1 x 8n 8c *8 nodes*"},
           {"#SBATCH -N 2-8 --use-min-nodes", "1 x 2n 2c *"}, {"#SBATCH -n 64 -O -N2", "1 x 2n 2c *"},
           {"#SBATCH --mincpus=6 --mem=1500K", "1 x 1n 6c 2M *"},
           {"#SBATCH --array=0-15:4,4,20-21%2", "6 x *"},
           {"#SBATCH -N2 --gres=gpu:h100:2,ve:8 --mem-per-gpu=1G --cpus-per-gpu=3",
            "1 x 2n 12c 4096M * gres/gpu=4,gres/gpu:h100=4,gres/ve=16 |*"},
           {"#SBATCH --gres=gpu", "* gres/gpu=1 |*"}, {"#SBATCH -G 3g.40gb:2", "*=2,gres/gpu:3g.40gb=2 |*"},
           {"#SBATCH -n3 --gpus-per-task=2", "1 x 1n 3c * gres/gpu=6 |*"},
           {"#SBATCH --gpus=8 --gpus-per-node=4 --ntasks-per-gpu=2", "1 x 2n 16c * gres/gpu=8 |*"},
           {"#SBATCH --exclusive", "*can cost far more*"}, {"#SBATCH --mem=0", "*--node-mem"});
}

Test(job_script, partition_fills_in_what_is_left_open) {
    NodeGroup nodes = {8, .cpus = 64, .mem_kib = 1024 * 1000, .gpus = 4, .gres = "gres/gpu:h100=4"};
    const Partition gpu = {"gpu",
                           .default_limit_s = 1800,
                           .longest_limit_s = 7200,
                           .default_memory = {2048, MEMORY_PER_CPU},
                           .groups = &nodes,
                           .group_count = 1};
    EXPECT(&gpu, {"#SBATCH -n 100", "1 x 2n 100c 200M 1800s *partition, gpu*2 nodes*2M a CPU*30 minutes*"},
           {"#SBATCH -N2 --exclusive --mem=0 -t0", "1 x 2n 128c 2000M 7200s gres/gpu=8,gres/gpu:h100=8 |*"},
           {"#SBATCH --exclusive=user -G1", "1 x 1n 1c * gres/gpu=1,gres/gpu:h100=1 |*"});
}

Test(job_script, pbs) {
    EXPECT(
        &unknown,
        {"#PBS -l select=2:ncpus=8:mem=4gb:ngpus=1+ncpus=2:mpiprocs=2", "1 x 3n 18c 8192M * gres/gpu=2 |*"},
        {"#PBS -V -l nodes=2:ppn=4:gpus=2,pmem=1gb\n#PBS -t 1-10", "10 x 2n 8c 8192M * gres/gpu=4 |*"},
        {":\n#PBS -lncpus=4,mem=2GB -J 1-9:2 -j oe", "5 x 1n 4c 2048M *"},
        {"#PBS -l ncpus=9\n#SBATCH -n2", "1 x 1n 2c *#PBS lines are left out*"},
        {"#!/bin/sh\n#PBS -l select=1:ncpus=eight", "job:2: select takes*"},
        {"#PBS -l nodes=2:ppn=", "job:1: nodes takes*"},
        {"#PBS walltime=1", "job:1: *not an option of qsub"});
}

Test(job_script, lines) {
    EXPECT(&unknown,
           {"\xEF\xBB\xBF#!/bin/sh\r\n\r\n  # why\r\n#SBATCH\t-n 4\t# don't -n 8\r\n", "1 x 1n 4c *"},
           {"#SBATCH -J 'a b' --comment=\"-n 3\" --cpus-per-t=2#two\n##SBATCH -n9", "1 x 1n 2c *"},
           {"#SBATCH -n2\n#SBATCH -n3\nset -e\n#SBATCH -n9", "1 x 1n 3c *line 4 has no effect*on line 3*"},
           {"#SBATCH -n2\n #SBATCH -n9\n#sbatch -n8", "1 x 1n 2c *line 2 has no*line 3 has no*"},
           {"\n#SBATCH --ntaks=10", "job:2: --ntaks *did you mean --ntasks?"},
           {"#SBATCH --time = 10", "job:1: --time takes*"}, {"#SBATCH -n $TASKS", "job:1: --ntasks takes*"},
           {"#SBATCH --mem=1.5G", "job:1: --mem takes*"}, {"#SBATCH \u2013-mem=1G", "job:1: *not an option*"},
           {"#SBATCH -J \"open", "job:1: a quotation mark*"}, {"#SBATCH -n", "job:1: --ntasks needs a value"},
           {"#SBATCH --array=9-1", "job:1: --array takes*"}, {"", "job:1: the script is empty"},
           {"#SBATCH --mem=1G\n#SBATCH --mem-per-cpu=1G", "job:2: give only one*"});
}

Test(job_script, ordinary_scripts_are_not_refused) {
    EXPECT(&unknown, {"#SBATCH --time 60\n#SBATCH --cpus-per-task 2   #\n", "1 x 1n 2c 0M 3600s *"},
           {"#SBATCH -n2 --tres-per-task=cpu=4,gres/gpu=1", "1 x 1n 8c * gres/gpu=2 |*"},
           {"#SBATCH -n2 --tres-per-task=cpu:3,gres:gpu:h100:2,gres/ve=1",
            "* 6c *=4,gres/gpu:h100=4,gres/ve=2 |*"},
           {"#SBATCH -N2 --sockets-per-node=2 --gpus-per-socket=1", "1 x 2n 4c * gres/gpu=4 |*"},
           {"#SBATCH -L matlab:2,ansys@db", "*,license/matlab=2,license/ansys@db=1 |*"},
           {"#SBATCH -w r[1-2]n[08-10],big,r1n08", "1 x 7n 7c *"}, {"#SBATCH -N 2,4", "1 x 4n *"},
           {"#SBATCH -w n[1-999999999]", "job:1: --nodelist takes*"},
           {"#SBATCH -w n[1", "job:1: --nodelist takes*"}, {"#PBS -l ncpus=48\n#PBS -l wd", "1 x 1n 48c *"},
           {"#PBS -l select=1:ngpus=2:gpu_type=a100+1:ngpus=1", "* gres/gpu=3,gres/gpu:a100=2 |*"},
           {"#PBS -l ncpus", "job:1: ncpus takes*"});
    NodeGroup node = {.cpus = 36};
    const Partition sized = {.groups = &node, .group_count = 1};
    EXPECT(&sized, {"#PBS -l nodes=2:ppn=all", "1 x 2n 72c *"},
           {"#PBS -l select=1:ncpus=1,place=scatter:excl", "1 x 1n 36c *"});
}

Test(job_script, unusual_scripts_are_read_as_the_scheduler_would) {
    EXPECT(&unknown, {"#SBATCH -n2 -J a#b -n 4", "1 x 1n 2c *"},
           {"#SBATCH -J 'a#b' -n2 \\\n#SBATCH -c2", "1 x 1n 4c *"},
           {"#SBATCH --qos= --reservation=\"\" --gres= -L ''", "1 x 1n 1c * gres/gpu=0 |*"},
           {"#SBATCH --gres=gpu:1,tmp:1KB,", "* gres/gpu=1,gres/tmp=1024 |*"},
           {"#PBS -l ncpus=2,\\\nmem=1.5gb \\\n  -l walltime=1:00:00:01.5", "1 x 1n 2c 1536M 86401s *"},
           {"#PBS -Vl NCPUS=4,max_walltime=5:00:00 -E -A ''", "1 x 1n 4c 0M 18000s *"},
           {"#PBS -l select=2:ncpus=4:cpu-type=x,place=group=excl_rack", "1 x 2n 8c *"},
           {"#PBS --pmi pmix -l ncpus=2", "1 x 1n 2c *unknown option --pmi*"},
           {"#PBS -l nodes=2:ppn=4#shared # two", "1 x 2n 8c *"},
           {"#PBS -L tasks=2:lprocs=4:usecores:memory=1gb -L tasks=1:gpus=2",
            "1 x 3n 9c 2048M * gres/gpu=2 |*"});
}

Test(job_script, only_a_typo_of_a_priced_option_is_refused) {
    EXPECT(&unknown, {"#SBATCH -n 4 --uenv=tools/1.0:v1", "1 x 1n 4c *unknown option --uenv*"},
           {"#SBATCH --view modules -n3", "1 x 1n 3c *--view*"}, {"#SBATCH --mps --nvme -n3", "1 x 1n 3c *"},
           {"#SBATCH --gpu_cmode=shared --job_name=x", "1 x 1n 1c *"},
           {"#SBATCH --tiem=5", "*did you mean --time?"}, {"#SBATCH --gpu=1", "*did you mean --gpus?"},
           {"#SBATCH --cpus_per_task=4", "*did you mean --cpus-per-task?"},
           {"#SBATCH --cpu-per-tasks=4", "*did you mean --cpus-per-task?"});
}

Test(job_script, components_inherit_time_and_memory_but_not_sizes) {
    EXPECT(&unknown,
           {"#SBATCH -c4 -G1 -t 5 --mem=1G\n#SBATCH hetjob\n#SBATCH -N2",
            "1 x 1n 4c 1024M 300s gres/gpu=1 |*1 x 2n 2c 2048M 300s gres/gpu=0 |*"},
           {"#SBATCH --mem=1G\n#SBATCH hetjob\n#SBATCH --mem-per-cpu=2G\n#SBATCH hetjob",
            "* 1024M * 2048M *1 x 1n 1c 0M *"});
}

Test(job_script, command_line_wins) {
    cr_expect(strstr(asked_of("#SBATCH -n4 --mem=9G", &unknown, "mem-per-cpu", "1G"), " 4c 4096M "));
}

Test(job_script, is_bounded) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 1001; i++)
        g_string_append(text, "#SBATCH --array=0-4000000\n");
    cr_expect(
        g_str_has_prefix(asked_of(text->str, &unknown, NULL, NULL), "job:1001: a script has at most 1000"));
}

Test(job_script, a_resources_name_is_never_taken_for_a_count_of_chunks) {
    EXPECT(&unknown, {"#PBS -l select=2ncpus=4", "*select takes a value such as*"},
           {"#PBS -l select=1+99999999999999999999c=1", "*select takes a value such as*"});
}

Test(scontrol, partition_and_billing) {
    const char *output =
        "ClusterName = x\nDefMemPerCPU            = 2048\nPriorityFlags           = MAX_TRES\n"
        "PartitionName=a Default=NO MaxTime=UNLIMITED\n"
        "PartitionName=b Default=YES DefaultTime=NONE MaxTime=1-00:00:00 DefMemPerNode=UNLIMITED "
        "TRES=cpu=128,mem=500G,node=2,gres/gpu=8,gres/gpu:a100=8 "
        "TRESBillingWeights=CPU=1,Mem=0.25G,GRES/gpu=16\n";
    g_autoptr(json_t) facts = scontrol_read_facts(output, NULL);
    cr_assert_null(partition_find(facts, "c").name);
    g_auto(Partition) found = partition_find(facts, NULL);
    cr_expect(g_str_has_prefix(asked_of("#SBATCH --exclusive", &found, NULL, NULL),
                               "1 x 1n 64c 131072M 86400s gres/gpu=4,gres/gpu:a100=4 |"));
    Run job = {.cpus = 4, .nodes = 1, .mem_kib = 90 << 20, .tres = "gres/gpu=1"};
    cr_expect_eq(billing_of(&found, &job), 22);
}

Test(scontrol, billing_follows_the_priority_flags_and_slurms_units) {
    const struct {
        const char *flags, *weights;
        int64_t billing;
    } cases[] = {
        {"", NULL, 4},
        {"", "CPU=1,Mem=0.25G,GRES/gpu=16", 42},
        {"MAX_TRES", "CPU=1,Mem=0.25G,GRES/gpu=32", 32},
        {"MAX_TRES_GRES", "CPU=1,Mem=0.25G,GRES/gpu=32", 54},
        {"", "cpu=1,CPU=3", 12},
        {"", "Mem=1K", 90 * 1024},
    };
    Run job = {.cpus = 4, .nodes = 1, .mem_kib = 90 << 20, .tres = "gres/gpu=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Partition partition = {.billing_weights = cases[i].weights, .priority_flags = cases[i].flags};
        cr_expect_eq(billing_of(&partition, &job), cases[i].billing, "case %zu", i);
    }
}
