import threading
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import ThreadpoolController

from sglmg_cvx.solver.threads import quiet_and_serial


def test_overlapping_calls_leave_the_blas_limit_as_found():
    blas = ThreadpoolController().select(user_api="blas")
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def limits():
        return {library["num_threads"] for library in blas.info()}

    def first():
        with quiet_and_serial():
            first_in.set()
            second_in.wait(10)
            inside = limits()
        first_out.set()
        return inside

    def second():
        first_in.wait(10)
        with quiet_and_serial():
            second_in.set()
            first_out.wait(10)

    def raise_limit():
        return blas.limit(limits=2)

    # Only the thread that set a limit can change it while it lives, so one that then ends sets it.
    with ThreadPoolExecutor(1) as pool:
        original = pool.submit(raise_limit).result()
    try:
        found = limits()
        with ThreadPoolExecutor(2) as pool:
            inside, _ = [call.result() for call in (pool.submit(first), pool.submit(second))]
        assert limits() == found
        assert inside <= {1}
    finally:
        original.restore_original_limits()
