#include "lib/pricing/pricer.h"
#include "lib/tariff/describe.h"

static json_t *rule_text(const Rule *rule) {
    g_autofree char *text = describe_source(rule->source, rule->source_length);
    return json_text(text);
}

static json_t *explain_charge(const Pricer *pricer, const Rule *rule) {
    json_t *values = json_object();
    json_t *steps = json_object();
    describe_values(pricer->evaluator, rule->value, values, steps);
    if (rule->condition)
        describe_values(pricer->evaluator, rule->condition, values, steps);
    if (pricer->lacks_reading[rule->resource])
        json_object_set_new(values, "energy_kwh", json_string("no reading"));
    g_autofree char *arithmetic = describe_arithmetic(pricer->evaluator, rule->value);
    const TariffResource *resource = &pricer->tariff->resources[rule->resource];
    AmountText amount = amount_text(pricer->amounts[rule->resource]);
    return json_pack("{ss ss ss si so so so so}", "resource", resource->name, "unit", resource->unit,
                     "amount", amount.s, "line", rule->line, "rule", rule_text(rule), "values", values,
                     "steps", steps, "arithmetic", json_sprintf("%s = %s", arithmetic, amount.s));
}

json_t *pricer_explain(Pricer *pricer, const Run *run) {
    Price price;
    pricer_price(pricer, run, instant_now(), &price);
    json_t *charges = json_array();
    for (int i = 0; !price.hold && i < pricer->tariff->resource_count; i++)
        if (pricer->applied[i])
            json_array_append_new(charges, explain_charge(pricer, pricer->applied[i]));
    const Rule *rule = pricer->free_rule;
    bool has_times = g_strcmp0(price.hold, "impossible_times") != 0;
    json_t *explanation = json_pack(
        "{so so so so so so}", "billed_seconds",
        has_times ? json_integer(run_billed_seconds(run)) : json_null(), "account", json_text(price.account),
        "hold", json_text(price.hold), "hold_reason", json_text(price.hold_reason), "free",
        rule ? json_pack("{si so}", "line", rule->line, "text", rule_text(rule)) : json_null(), "charges",
        charges);
    if (run->flags & RUN_PREPAID)
        json_object_set_new(explanation, "paid_by_reservation",
                            json_text(run->reservation ? run->reservation : ""));
    return explanation;
}
