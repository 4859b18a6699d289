from landsight.cli import main

main()
