"""A scrape of /metrics with 4,000 pools and the history stored."""
import time

POOLS = 4000


def run(bench):
    with bench.polling_allotd() as daemon:
        bench.await_history(daemon.start())
        sheet = "".join(f"project{number},{resource},1000000,2020-01-01,2099-12-31\n"
                        for number in range(POOLS // 2) for resource in ("cpu", "gpu"))
        daemon.post("/v1/grants/import", "account,resource,amount,starts,ends\n" + sheet, reason="committee")

        def scrape():
            began = time.perf_counter()
            reply = daemon.session.get(f"{daemon.url}/metrics",
                                       headers={"Authorization": f"Bearer {daemon.admin_token}"})
            seconds = time.perf_counter() - began
            assert reply.content.count(b"\nallot_pool_remaining{") >= POOLS
            return seconds * 1000

        def twice_after_a_start():
            daemon.restart()
            return scrape(), scrape()

        [times] = bench.alternate(twice_after_a_start)
    first, later = zip(*times)
    bench.figure("the first after a start or a midnight", first, "ms")
    bench.target("a scrape", bench.figure("later ones", later, "ms"), "ms", at_most=200)
