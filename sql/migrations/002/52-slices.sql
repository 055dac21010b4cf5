-- Whether its slices are all the same size, whatever their number of days.
ALTER TABLE grants ADD has_equal_slices boolean NOT NULL DEFAULT false;
ALTER TABLE grant_revisions ADD has_equal_slices boolean NOT NULL DEFAULT false;

CREATE OR REPLACE VIEW awards AS
SELECT g.id, g.account, g.resource, g.amount, g.starts, g.ends, g.carry_debt, g.rate, g.slice_months, g.slice_carry,
    g.slice_borrow, g.is_revoked, g.reference, g.revision,
    (SELECT name FROM accounts WHERE id = g.account) AS account_name,
    (SELECT name FROM resources WHERE id = g.resource) AS resource_name,
    (SELECT coalesce(sum(t.amount), 0) FROM transfers t WHERE t.source = g.id) AS transferred,
    (SELECT t.source FROM transfers t WHERE t.received = g.id) AS source, g.has_equal_slices
FROM grants g;
