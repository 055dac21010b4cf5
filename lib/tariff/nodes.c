/* Builds the nodes of an expression: checks their types, and computes those that are constant. */
#include "lib/base/text.h"
#include "lib/tariff/parser.h"

#include <string.h>

static const char *type_name(Type type) {
    return type == TYPE_NUMBER  ? "a number"
           : type == TYPE_TEXT  ? "text"
           : type == TYPE_TABLE ? "a table"
                                : "a condition";
}

static const Node *find_meaning(const Node *node) {
    if (node->word == &let_word)
        return node->arguments[0]->meaning;
    if (node->word == &not_word && node->arguments[0]->meaning->word == &not_word)
        return node->arguments[0]->meaning->arguments[0]->meaning;
    return node;
}

static Node *node_new(TariffParser *parser, const Token *first) {
    Node *node = g_new(Node, 1);
    *node = (Node){.source = first->source,
                   .source_length = (int)(parser->token[-1].source_end - first->source),
                   .line = first->line,
                   .meaning = node};
    g_ptr_array_add(parser->tariff->nodes, node);
    return node;
}

static void make_constant(Node *node) {
    node->constant = g_new(Register, 1);
    register_init(node->constant);
}

Node *node_literal(TariffParser *parser, const Token *first, Type type) {
    Node *node = node_new(parser, first);
    node->type = type;
    make_constant(node);
    if (type == TYPE_NUMBER) {
        number_read(node->constant->number, first->text);
        node->constant->value.number = node->constant->number;
    } else if (type == TYPE_TEXT) {
        node->constant->value.text = first->text;
    } else {
        node->constant->value.table = node;
    }
    return node;
}

bool node_expect(TariffParser *parser, const Node *node, Type type) {
    return node->type == type ||
           parser_fail(parser, node->source, "expected %s, but %.*s is %s", type_name(type),
                       MIN(node->source_length, 60), node->source, type_name(node->type));
}

const char *parser_comma_advice(const TariffParser *parser) {
    return parser->tight_comma
               ? "; a number has no comma in it: write a decimal comma as a point (12.2), and "
                 "thousands with nothing between them"
               : "";
}

static bool check_count(TariffParser *parser, const Node *node) {
    const char *takes = node->word->takes ? node->word->takes : "";
    int listed = (int)strcspn(takes, "+?");
    int least = listed - (takes[listed] == '?');
    if (node->argument_count >= least && (node->argument_count <= listed || takes[listed] == '+'))
        return true;
    const char *bound = takes[listed] == '+' ? "at least " : takes[listed] ? "at most " : "";
    return parser_fail(parser, node->source, "%s takes %s%d argument%s, not %d%s", node->word->name, bound,
                       listed, listed == 1 ? "" : "s", node->argument_count, parser_comma_advice(parser));
}

/* Also gives the node its type. Word.takes explains the letters. */
static bool check_types(TariffParser *parser, Node *node) {
    const Word *word = node->word;
    Type shared = 0;
    for (int i = 0; i < node->argument_count; i++) {
        const Node *given = node->arguments[i];
        char wanted = word->takes[MIN(i, (int)strcspn(word->takes, "+?") - 1)];
        bool is_shared = wanted == 'a' || wanted == 'o';
        if (is_shared && !shared) {
            bool fits =
                wanted == 'a' ? given->type != TYPE_TABLE || word == &let_word : given->type == TYPE_TEXT;
            shared = fits ? given->type : TYPE_NUMBER;
        }
        if (!node_expect(parser, given, is_shared ? shared : (Type)wanted))
            return false;
    }
    const Node *table = word->takes && word->takes[0] == TYPE_TABLE ? node->arguments[0]->meaning : NULL;
    if (table && word->gives != 'v' && table->entry_type != (Type)word->gives)
        return parser_fail(parser, node->source, "%s needs a table of numbers", word->name);
    node->type = table ? table->entry_type : word->gives == 'a' ? shared : (Type)word->gives;
    return true;
}

/* A date or a state is compared only with text that it could be. */
static bool check_comparable(TariffParser *parser, const Node *variable, const Node *other) {
    const Word *word = variable->meaning->word;
    if (!word || !(word->flags & (IS_DATE | IS_STATE)) || !other->constant)
        return true;
    const char *text = other->constant->value.text;
    if (word->flags & IS_DATE) {
        g_autoptr(GError) cause = NULL;
        Day day;
        return day_parse(text, &day, &cause) || parser_fail(parser, other->source, "%s", cause->message);
    }
    if (word_is_among(text, run_states))
        return true;
    g_autofree char *suggestion = suggestion_for(text, run_states);
    return parser_fail(parser, other->source, "no job has the state \"%s\"%s", text, suggestion);
}

static bool check_comparison(TariffParser *parser, const Node *node) {
    /* `matches` has no order in which it holds, and its pattern need not be a complete date or state. */
    bool compares = node->word->level == LEVEL_COMPARISON && node->word->detail;
    for (int i = 1; compares && i < node->argument_count; i++)
        if (!check_comparable(parser, node->arguments[0], node->arguments[i]) ||
            !check_comparable(parser, node->arguments[i], node->arguments[0]))
            return false;
    return true;
}

int tariff_find_resource(const Tariff *tariff, const char *name) {
    for (int i = 0; i < tariff->resource_count; i++)
        if (g_ascii_strcasecmp(tariff->resources[i].name, name) == 0)
            return i;
    return -1;
}

int parser_resource(TariffParser *parser, const char *at, const char *name) {
    int index = tariff_find_resource(parser->tariff, name);
    if (index >= 0)
        return index;
    const char *known[CHARGES_MAX + 1] = {NULL};
    for (int i = 0; i < parser->tariff->resource_count; i++)
        known[i] = parser->tariff->resources[i].name;
    g_autofree char *suggestion = suggestion_for(name, known);
    parser_fail(parser, at, "unknown resource \"%s\": no resource line above declares it%s", name,
                suggestion);
    return -1;
}

static bool resolve_name(TariffParser *parser, Node *node) {
    if (!(node->word->flags & (NAMES_TRES | NAMES_PBS_RESOURCE | NAMES_RESOURCE)))
        return true;
    const Node *name = node->arguments[0];
    if (!name->constant || !*name->constant->value.text)
        return parser_fail(parser, name->source, "%s takes a fixed name between double quotes",
                           node->word->name);
    if (node->word->flags & NAMES_RESOURCE) {
        node->resource = parser_resource(parser, name->source, name->constant->value.text);
        return node->resource >= 0;
    }
    g_autofree char *lower = g_ascii_strdown(name->constant->value.text, -1);
    node->fixed_name = g_string_chunk_insert(parser->tariff->strings, lower);
    return true;
}

static bool tests_for_reservation(const Node *node) {
    if (!g_str_equal(node->word->name, "==") && !g_str_equal(node->word->name, "!="))
        return false;
    for (int i = 0; i < 2; i++) {
        const Word *word = node->arguments[i]->meaning->word;
        const Register *other = node->arguments[!i]->constant;
        if (word && (word->flags & IS_RESERVATION) && other && !*other->value.text)
            return true;
    }
    return false;
}

/* Puts a constant `in` list into a hash table, so that its length does not slow pricing. */
static void index_list(Node *node) {
    if (strcmp(node->word->name, "in") != 0 || node->arguments[0]->type != TYPE_TEXT)
        return;
    for (int i = 1; i < node->argument_count; i++)
        if (!node->arguments[i]->constant)
            return;
    node->entries = caseless_map_new();
    for (int i = 1; i < node->argument_count; i++)
        caseless_add(node->entries, node->arguments[i]->constant->value.text, node->arguments[i]);
}

/* A node that does not read the job is computed now. Any other node gets a register. */
static bool fold(TariffParser *parser, Node *node) {
    if (node->reads) {
        node->register_index = parser->tariff->register_count++;
        return true;
    }
    make_constant(node);
    return evaluate_into(parser->evaluator, node, node->constant) ||
           parser_fail(parser, node->source, "%s", parser->evaluator->hold_reason->str);
}

const Node *node_apply(TariffParser *parser, const Token *first, const Word *word,
                       const Node *const *arguments, int count) {
    Node *node = node_new(parser, first);
    node->word = word;
    node->arguments = g_memdup2(arguments, (size_t)count * sizeof(const Node *));
    node->argument_count = count;
    node->reads = word->flags & READS_ANY;
    for (int i = 0; i < count; i++) {
        node->reads |= arguments[i]->reads;
        node->depth = MAX(node->depth, arguments[i]->depth + 1);
    }
    if (node->depth > DEPTH_MAX) {
        parser_fail(parser, node->source,
                    "an expression is at most %d operations deep, including the lets that it uses",
                    DEPTH_MAX);
        return NULL;
    }
    if (!check_count(parser, node) || !check_types(parser, node) || !check_comparison(parser, node) ||
        !resolve_name(parser, node))
        return NULL;
    node->meaning = find_meaning(node);
    node->tests_for_reservation = tests_for_reservation(node);
    index_list(node);
    return fold(parser, node) ? node : NULL;
}
