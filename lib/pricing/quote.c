#include "lib/pricing/quote.h"

#include "lib/pricing/pricer.h"

static void reason_clear(void *reason) {
    g_free(((QuoteReason *)reason)->message);
}

void quote_free(Quote *quote) {
    if (!quote)
        return;
    g_array_unref(quote->reasons);
    g_free(quote->account);
    g_free(quote);
}

void quote_add_reason(Quote *quote, bool refuses, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    QuoteReason reason = {refuses, line, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(quote->reasons, reason);
    quote->allowed &= !refuses;
}

/* A record can lack a fact, but a request that does not ask for a thing gets none. */
static Run complete(const Run *request) {
    Run job = *request;
    job.gpus = MAX(job.gpus, 0);
    job.tres = job.tres ? job.tres : "";
    job.reservation = job.reservation ? job.reservation : "";
    return job;
}

static Quote *quote_new(const Tariff *tariff, const Price *price, int64_t count) {
    Quote *quote = g_new(Quote, 1);
    *quote = (Quote){.account = g_strdup(price->account),
                     .hold = price->hold,
                     .charge_count = price->charge_count,
                     .allowed = true,
                     .reasons = g_array_new(FALSE, FALSE, sizeof(QuoteReason))};
    g_array_set_clear_func(quote->reasons, reason_clear);
    for (int i = 0; i < price->charge_count; i++) {
        const Charge *charge = &price->charges[i];
        int index = tariff_find_resource(tariff, charge->resource);
        quote->charges[i] = (QuoteCharge){charge->resource, tariff_resource_unit(tariff, index), index,
                                          charge->amount, (Amount)charge->amount * count};
    }
    if (price->hold)
        quote_add_reason(quote, true, 0, "the job cannot be priced: %s", price->hold_reason);
    return quote;
}

static void check_limit(Evaluator *evaluator, const Rule *rule, Quote *quote) {
    const char *message = rule->value->constant->value.text;
    bool applies;
    if (!rule_test(evaluator, rule, &applies))
        quote_add_reason(quote, false, rule->line, "\"%s\" was not checked: %s", message,
                         evaluator->hold_reason->str);
    else if (applies)
        quote_add_reason(quote, rule->kind == RULE_REFUSE, rule->line, "%s", message);
}

static void check_limits(Pricer *pricer, QuoteFacts facts, Quote *quote) {
    Amount costs[CHARGES_MAX] = {0};
    for (int i = 0; i < quote->charge_count; i++)
        costs[quote->charges[i].resource_index] = quote->charges[i].total;
    facts.costs = quote->hold ? NULL : costs;
    Facts for_limits = pricer->evaluator->facts;
    for_limits.quote = &facts;
    for_limits.counts_no_reading_as_zero = false;
    evaluator_begin(pricer->evaluator, &for_limits);
    for (guint i = 0; i < pricer->tariff->rules->len; i++) {
        const Rule *rule = tariff_rule(pricer->tariff, i);
        if (rule->kind == RULE_REFUSE || rule->kind == RULE_WARN)
            check_limit(pricer->evaluator, rule, quote);
    }
    pricer->evaluator->facts.quote = NULL;
}

Quote *pricer_quote(Pricer *pricer, const Run *request, int64_t now, QuoteFacts facts) {
    Run job = complete(request);
    Price price;
    pricer_project(pricer, &job, now, job.limit_s, &price);
    Quote *quote = quote_new(pricer->tariff, &price, facts.count);
    for (int i = 0, left_out = 0; !price.hold && i < pricer->tariff->resource_count; i++) {
        if (!pricer->lacks_reading[i])
            continue;
        const char *resource = tariff_resource_name(pricer->tariff, i);
        quote_add_reason(
            quote, false, 0,
            "the job will also pay %s for its energy. That is known only after the job ends, so quotes "
            "and reserved hours leave it out",
            resource);
        if (!pricer->applied[i] || !pricer->amounts[i])
            quote->left_out[left_out++] = resource;
    }
    check_limits(pricer, facts, quote);
    return quote;
}
