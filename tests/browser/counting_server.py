"""The dashboard, with a line in its log whenever a table is made or freed."""

import weakref

from pages.common import server
from perturb_core.cli import main
from perturb_core.tables import Table

make_table = Table.__init__


def make_counted_table(table, *arguments, **keywords):
    make_table(table, *arguments, **keywords)
    print("table made", flush=True)
    weakref.finalize(table.frame, print, "table freed", flush=True)


Table.__init__ = make_counted_table
server.FORGET_AFTER_SECONDS = 3.0
main([])
