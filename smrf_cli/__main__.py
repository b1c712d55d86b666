from smrf_cli.cli.main import run

run()
