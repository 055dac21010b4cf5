/* Prices, terms, the month so far, invoices, and closing a month. */
#include "cli/frame/list.h"
#include "cli/frame/write.h"

static char *from, *month, *decimal, *price_list, *billing_code, *monthly_limit, *language;

static bool list_prices(Call *call, GError **error) {
    static const Column columns[] = {
        {"LIST", "list"},
        {"RESOURCE", "resource"},
        {"UNIT", "unit", .optional = true},
        {"PRICE", "price", CELL_EXACT},
        {"CURRENCY", "currency"},
        {"FROM", "from"},
        {"TO", "to", .optional = true},
        {"ENTRY", "entry"},
        {0},
    };
    g_autoptr(GString) target = target_new("/v1/prices");
    target_add(target, "list", call->arguments[0]);
    return list_print(call, target,
                      &(Listing){columns, "There are no such prices. allot prices set adds one."}, error);
}

const Command prices_command = {
    .name = "prices",
    .arguments = "[LIST]",
    .summary = "List what customers pay for each resource",
    .example = "allot prices industry",
    .has_csv = true,
    .run = list_prices,
};

static bool set_price(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/prices");
    g_autoptr(json_t) body = json_object();
    body_set_text(body, "list", call->arguments[0]);
    body_set_text(body, "resource", call->arguments[1]);
    body_set_text(body, "price", call->arguments[2]);
    body_set_text(body, "from", from);
    g_autoptr(json_t) reply = write_send_confirmed(call, "POST", target, body, error);
    if (reply)
        write_report(call, reply, "On the list %s, %s costs %s %s from %s%s.", json_get_text(reply, "list"),
                     json_get_text(reply, "resource"), json_get_text(reply, "price"),
                     json_get_text(reply, "currency"), json_get_text(reply, "from"),
                     entry_words(call, reply).s);
    return reply;
}

const Command prices_set_command = {
    .name = "prices set",
    .arguments = "LIST RESOURCE PRICE",
    .summary = "Set the price of one unit of a resource",
    .details = "A new name makes a price list. The price applies until the day of the list's next price.",
    .example = "allot prices set industry cpu 0.025 --from 2027-01-01 --reason 'rates of 2027'",
    .options =
        OPTIONS(TEXT_OPTION("from", 0, from, "Its first day, which may be past; today by default", "DATE"),
                CONFIRM_OPTION),
    .writes = true,
    .run = set_price,
};

static bool list_terms(Call *call, GError **error) {
    static const Column columns[] = {
        {"FROM", "from"},
        {"PRICE LIST", "price_list"},
        {"BILLING CODE", "billing_code", .optional = true},
        {"MONTHLY LIMIT", "monthly_limit", CELL_EXACT},
        {"LANGUAGE", "invoice_language", .optional = true},
        {"ENTRY", "entry"},
        {0},
    };
    g_autoptr(GString) target = target_new("/v1/accounts/%s/terms", call->arguments[0]);
    return list_print(call, target, &(Listing){columns, "This account has never been billed."}, error);
}

const Command terms_command = {
    .name = "terms",
    .arguments = "ACCOUNT",
    .summary = "Show how an account is billed, and since when",
    .example = "allot terms acme",
    .has_csv = true,
    .run = list_terms,
};

static bool set_terms(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/accounts/%s", call->arguments[0]);
    g_autoptr(json_t) body = json_object();
    body_set_or_clear(body, "price_list", price_list);
    body_set_text(body, "billed_from", from);
    body_set_or_clear(body, "billing_code", billing_code);
    body_set_or_clear(body, "monthly_limit", monthly_limit);
    body_set_or_clear(body, "invoice_language", language);
    if (json_object_size(body) == 0)
        return fail(
            error, ERROR_INVALID, "usage",
            "nothing to change: give --price-list, --from, --billing-code, --monthly-limit or --language");
    g_autoptr(json_t) reply = write_send(call, "PATCH", target, body, error);
    if (reply)
        write_report(call, reply, "Changed the terms of %s from %s%s.", json_get_text(reply, "account"),
                     from ? from : "today", entry_words(call, reply).s);
    return reply;
}

const Command terms_set_command = {
    .name = "terms set",
    .arguments = "ACCOUNT",
    .summary = "Bill an account, or change its terms",
    .details =
        "Terms that you do not give stay as they are. An empty value clears one, and an empty price list\n"
        "ends the billing.",
    .example = "allot terms set acme --price-list industry --from 2027-01-01 --billing-code PO-4711\n"
               "allot terms set acme --monthly-limit 5000",
    .options =
        OPTIONS(TEXT_OPTION("price-list", 0, price_list, "The prices that it pays", "LIST"),
                TEXT_OPTION("from", 0, from, "The first day of these terms; today by default", "DATE"),
                TEXT_OPTION("billing-code", 0, billing_code, "Its code in the finance system", "TEXT"),
                TEXT_OPTION("monthly-limit", 0, monthly_limit, "The most that a month may cost", "SUM"),
                TEXT_OPTION("language", 0, language, "Of its printed invoices, such as fr", "CODE")),
    .writes = true,
    .run = set_terms,
};

static void print_invoice_lines(const json_t *owner) {
    static const Column columns[] = {
        {"KIND", "kind"},
        {"FROM", "from"},
        {"TO", "to"},
        {"RESOURCE", "resource"},
        {"USED", "used", CELL_EXACT, true},
        {"BILLED", "quantity", CELL_EXACT},
        {"PRICE", "price", CELL_EXACT},
        {"AMOUNT", "amount", CELL_EXACT},
        {0},
    };
    const json_t *lines = json_object_get(owner, "lines"), *first = json_array_get(lines, 0);
    if (!first)
        return;
    putchar('\n');
    table_print(columns, lines);
    putchar('\n');
    g_autofree char *account = g_shell_quote(json_get_text(owner, "account"));
    print_line("To see a line's jobs: allot runs -A %s --resource %s --from %s --to %s", account,
               json_get_text(first, "resource"), json_get_text(first, "from"), json_get_text(first, "to"));
}

/* "1,200.50 EUR". */
static char *sum_words(const json_t *object, const char *key) {
    g_autofree char *sum = cell_at(object, key, CELL_EXACT);
    return sum ? g_strconcat(sum, " ", json_get_text(object, "currency"), NULL) : g_strdup("an unknown sum");
}

static void print_bill(const json_t *bill) {
    if (!json_get_text(bill, "so_far")) {
        print_line("%s is not billed.", json_get_text(bill, "account"));
        return;
    }
    g_autofree char *so_far = sum_words(bill, "so_far"), *forecast = sum_words(bill, "forecast");
    print_line("%s has cost %s so far in %s. At the recent rate, the month will cost %s.",
               json_get_text(bill, "account"), so_far, json_get_text(bill, "month"), forecast);
    if (json_get_text(bill, "monthly_limit")) {
        g_autofree char *limit = sum_words(bill, "monthly_limit");
        print_line("The monthly limit is %s.", limit);
    }
    if (!json_equal(json_object_get(bill, "uninvoiced"), json_object_get(bill, "so_far"))) {
        g_autofree char *uninvoiced = sum_words(bill, "uninvoiced");
        print_line("With earlier months and adjustments, %s is not invoiced yet.", uninvoiced);
    }
    print_invoice_lines(bill);
}

static bool show_bill(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/accounts/%s/bill", call->arguments[0]);
    return document_print(call, target, print_bill, error);
}

const Command bill_command = {
    .name = "bill",
    .arguments = "ACCOUNT",
    .summary = "Show what this month has cost so far, with a forecast",
    .example = "allot bill acme",
    .run = show_bill,
};

static const Column invoice_columns[] = {
    {"NUMBER", "number", .optional = true},
    {"MONTH", "month"},
    {"BILLING CODE", "billing_code"},
    {"ACCOUNT", "account"},
    {"TOTAL", "total", CELL_EXACT},
    {"CURRENCY", "currency"},
    {0},
};

static bool list_invoices(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/invoices");
    target_add(target, "account", call->arguments[0]);
    target_add(target, "month", month);
    Listing listing = {invoice_columns, "There are no such invoices.", .account = call->arguments[0]};
    return list_print(call, target, &listing, error);
}

const Command invoices_command = {
    .name = "invoices",
    .arguments = "[ACCOUNT]",
    .summary = "List invoices and credit notes",
    .details = "--csv gives one row for each line of an invoice.",
    .example = "allot invoices acme\nallot invoices --month 2027-01 --csv",
    .options = OPTIONS(TEXT_OPTION("month", 0, month, "Only those of this closing", "YYYY-MM")),
    .has_csv = true,
    .run = list_invoices,
};

static void print_invoice(const json_t *invoice) {
    static const Column fields[] = {
        {"FROM", "sender", .optional = true},
        {"ACCOUNT", "account"},
        {"TITLE", "title", .optional = true},
        {"BILLING CODE", "billing_code", .optional = true},
        {"ISSUED", "issued_on"},
        {0},
    };
    g_autofree char *total = sum_words(invoice, "total");
    print_line("%s %lld, for %s: %s",
               g_strcmp0(json_get_text(invoice, "kind"), "credit_note") == 0 ? "Credit note" : "Invoice",
               json_get_integer(invoice, "number"), json_get_text(invoice, "month"), total);
    table_print_fields(fields, invoice);
    print_invoice_lines(invoice);
}

static bool show_invoice(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/invoices/%s", call->arguments[0]);
    return document_print(call, target, print_invoice, error);
}

const Command invoice_command = {
    .name = "invoice",
    .arguments = "NUMBER",
    .summary = "Show an invoice, line by line",
    .example = "allot invoice 42",
    .run = show_invoice,
};

static bool list_months(Call *call, GError **error) {
    static const Column columns[] = {
        {"MONTH", "month"},
        {"CLOSED ON", "issued_on"},
        {"INVOICES", "invoice_count", CELL_COUNT},
        {"TOTAL", "total", CELL_EXACT},
        {"CURRENCY", "currency"},
        {0},
    };
    g_autoptr(GString) target = target_new("/v1/closings");
    return list_print(call, target, &(Listing){columns, "No month has been closed."}, error);
}

const Command months_command = {
    .name = "months",
    .summary = "List the closed months",
    .example = "allot months",
    .has_csv = true,
    .run = list_months,
};

static void print_month(const json_t *closing) {
    g_autofree char *total = sum_words(closing, "total");
    json_int_t count = json_get_integer(closing, "invoice_count");
    print_line("%s %s %lld invoice%s for %s.", json_get_text(closing, "month"),
               json_get_flag(closing, "closed") ? "is closed, with" : "is open. Closing it now would issue",
               count, count == 1 ? "" : "s", total);
    if (count > 0)
        putchar('\n');
    table_print(invoice_columns, json_object_get(closing, "invoices"));
    json_int_t held = json_integer_value(json_at(closing, "unsettled.held_runs"));
    json_int_t open = json_integer_value(json_at(closing, "unsettled.open_runs"));
    const json_t *obstacles = json_object_get(closing, "obstacles");
    if (held || open || json_array_size(obstacles) > 0)
        putchar('\n');
    if (held || open)
        print_line("Unsettled: %lld held (see allot held) and %lld still running (see allot jobs). A later "
                   "invoice adds those jobs.",
                   held, open);
    for (size_t i = 0; i < json_array_size(obstacles); i++)
        print_line("It cannot be closed yet: %s.", json_get_text(json_array_get(obstacles, i), "message"));
}

static bool show_month(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/closings/%s", call->arguments[0]);
    return document_print(call, target, print_month, error);
}

const Command month_show_command = {
    .name = "month show",
    .arguments = "MONTH",
    .summary = "Preview a month's invoices, and what is unsettled",
    .example = "allot month show 2027-01",
    .run = show_month,
};

static bool close_month(Call *call, GError **error) {
    g_autofree char *action = g_strconcat("Closing ", call->arguments[0], NULL);
    if (!confirm_final(call, action, error))
        return false;
    g_autoptr(GString) target = target_new("/v1/closings");
    g_autoptr(json_t) body = json_object();
    body_set_text(body, "month", call->arguments[0]);
    g_autoptr(json_t) reply = write_send(call, "POST", target, body, error);
    if (!reply)
        return false;
    if (!call->json) {
        bool is_rehearsed = call->dry_run && !json_get_flag(reply, "already_closed");
        json_object_set_new(reply, "closed", json_boolean(!is_rehearsed));
        print_month(reply);
        putchar('\n');
    }
    write_report(call, reply, "%s %s.",
                 json_get_flag(reply, "already_closed") ? "Nothing more to do for" : "Closed",
                 json_get_text(reply, "month"));
    return true;
}

const Command month_close_command = {
    .name = "month close",
    .arguments = "MONTH",
    .summary = "Close a month and issue its invoices",
    .details =
        "This cannot be undone: later corrections go into the next invoices. A repeat changes nothing.",
    .example = "allot month close 2027-01 --reason 'monthly billing'",
    .options = OPTIONS(CONFIRM_OPTION),
    .writes = true,
    .run = close_month,
};

static bool print_sheet(Call *call, GError **error) {
    g_autoptr(GString) target = target_new("/v1/closings/%s/sheet", call->arguments[0]);
    target_add(target, "decimal", decimal);
    return client_download(call->client, target, stdout, error);
}

const Command month_sheet_command = {
    .name = "month sheet",
    .arguments = "MONTH",
    .summary = "Write a closed month's totals by billing code, for a spreadsheet",
    .example = "allot month sheet 2027-01 --decimal comma > invoices-2027-01.csv",
    .options =
        OPTIONS(TEXT_OPTION("decimal", 0, decimal, "point, or comma with semicolons between cells", "MARK")),
    .run = print_sheet,
};
