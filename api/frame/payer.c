#include "api/frame/payer.h"

#include "api/frame/service.h"
#include "lib/base/text.h"
#include "lib/pricing/pricing.h"
#include "sql/api/quotes.sql.h"

static Terms *present_terms(Request *request, const char *cluster, const char *stamp) {
    g_autoptr(Terms) known = terms_recall(request->service->terms, cluster);
    return known && g_str_equal(known->stamp, stamp)
               ? g_steal_pointer(&known)
               : terms_load(request->service->terms, request->db, cluster, NULL);
}

static char *payer_on(Request *request, const char *cluster, const Terms *terms, const char *account) {
    g_autofree char *own = name_out_of_realm(account, terms->realm);
    g_autoptr(Pricer) pricer = pricer_new(terms->tariff, request->service->zone);
    Run job = run_blank();
    job.cluster = cluster;
    job.account = own;
    const char *payer = pricer_account(pricer, &job);
    return payer ? name_in_realm(payer, terms->realm) : NULL;
}

GPtrArray *payers_of(Request *request, const char *account) {
    g_autoptr(DbRows) clusters = db_query(request->db, NULL, sql_stamps_of_terms);
    GPtrArray *payers = clusters ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (int row = 0; clusters && row < db_count(clusters); row++) {
        const char *cluster = db_text(clusters, row, 1);
        g_autoptr(Terms) terms = present_terms(request, cluster, db_text(clusters, row, 0));
        char *payer = terms ? payer_on(request, cluster, terms, account) : NULL;
        if (payer)
            g_ptr_array_add(payers, payer);
    }
    return payers;
}
