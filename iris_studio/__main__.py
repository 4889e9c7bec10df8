from multiprocessing import freeze_support

from iris_studio.cli import main

if __name__ == "__main__":
    freeze_support()
    main()
