import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import boto3
import psutil
import pytest

import foodcourt
from foodcourt.cloud.account import Account
from foodcourt.offline.process import EmulatorError, emulator

HELLO = [{"role": "user", "content": [{"text": "Hello."}]}]
KERNEL = """
import time, foodcourt
from foodcourt.offline.process import emulator
foodcourt.start()
print(emulator().process.pid, emulator().scratch, flush=True)
time.sleep(60)
"""


def kill_emulator():
    # Once: a second emulator() might find it dead and start another, which the wait would never see end.
    process = emulator().process
    process.kill()
    process.wait()


def test_starting_again_keeps_the_emulator():
    first = emulator()
    foodcourt.start()
    assert emulator() is first


def test_the_first_cell_mends_a_dead_emulator_and_the_clients_made_for_it(court):
    client = boto3.client("bedrock-runtime")
    client.converse(modelId=court.model_id, messages=HELLO)
    kill_emulator()
    foodcourt.start()
    assert client.converse(modelId=court.model_id, messages=HELLO)["stopReason"] == "end_turn"


def test_an_account_reaches_the_emulator_that_took_over():
    account = Account.private()
    kill_emulator()
    with pytest.raises(EmulatorError):
        account.requests()
    foodcourt.start()
    assert account.requests() == []


def test_threads_get_their_own_replies_from_the_control_api(court):
    def logged(count):
        account = Account.private()
        client = account.client()
        for _ in range(count):
            client.converse(modelId=court.model_id, messages=HELLO)
        return {len(account.requests()) for _ in range(20)}

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(logged, range(4))) == [{0}, {1}, {2}, {3}]


def test_start_works_after_the_temp_folder_is_cleaned():
    emulator().control("0", "GET")
    shutil.rmtree(emulator().scratch)
    foodcourt.start()
    assert Path(os.environ["GOOGLE_APPLICATION_CREDENTIALS"]).is_file()


def test_nothing_outlives_a_killed_kernel(tmp_path):
    (tmp_path / "uvicorn.py").write_text("raise SystemExit('a file of the learner')")
    with subprocess.Popen([sys.executable, "-c", KERNEL], stdout=subprocess.PIPE, text=True, cwd=tmp_path) as kernel:
        pid, scratch = kernel.stdout.readline().strip().split(" ", 1)
        child = psutil.Process(int(pid))
        kernel.kill()
    for _ in range(200):
        try:
            if child.status() == psutil.STATUS_ZOMBIE:
                break
        except psutil.NoSuchProcess:
            break
        time.sleep(0.05)
    else:
        child.kill()
        pytest.fail("The emulator is still running.")
    assert not Path(scratch).exists()


def test_it_listens_on_one_loopback_port_and_holds_nothing_of_the_shell(monkeypatch):
    monkeypatch.setenv("MY_PASSWORD", "hunter2")
    own = type(emulator())()
    try:
        process = psutil.Process(own.process.pid)
        family = [process, *process.children()]
        listening = [tuple(c.laddr) for each in family for c in each.net_connections() if c.status == "LISTEN"]
        assert listening == [("127.0.0.1", own.port)]
        assert "MY_PASSWORD" not in process.environ()
        assert own.secret != emulator().secret
        assert own.secret not in " ".join(process.cmdline())
    finally:
        own.stop()
