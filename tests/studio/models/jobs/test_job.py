import threading

from worldloom_studio.models.jobs.job import Job


def test_a_job_keeps_its_latest_value():
    job = Job(number for number in range(3))

    assert job.wait(5)
    assert (job.latest, job.succeeded) == (2, True)


def test_cancelling_cleans_up_on_the_jobs_own_thread():
    cleaned_on = []

    def endless():
        try:
            while True:
                yield
        finally:
            cleaned_on.append(threading.current_thread())

    job = Job(endless())
    job.cancel()

    assert job.wait(5)
    assert not job.succeeded
    assert len(cleaned_on) == 1
    assert cleaned_on[0] is not threading.current_thread()


def test_an_error_is_kept_for_whoever_polls():
    job = Job(1 / number for number in (1, 0))

    assert job.wait(5)
    assert isinstance(job.error, ZeroDivisionError)
    assert not job.succeeded
