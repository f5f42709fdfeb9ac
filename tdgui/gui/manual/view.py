"""The manual's window: a list of the pages, a search box, and the page that is being read."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from tdgui.gui.manual import pages
from tdgui.gui.manual.browser import Browser
from tdgui.gui.widgets import button, column, describe, label, row

FILE = Qt.ItemDataRole.UserRole  # where an item of the list keeps its page's file name
WIDTH = 1060
HEIGHT = 760
LIST_WIDTH = 220


class Manual(QWidget):
    """A separate window, so that a walk-through can be read beside the window that it talks about."""

    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Manual – tdgui")
        self.browser = Browser()
        self.back = button("‹ Back", "Go to the page before (Alt+Left).", self.browser.backward)
        self.forward = button("Forward ›", "Undo going back (Alt+Right).", self.browser.forward)
        self.back.setShortcut(QKeySequence("Alt+Left"))
        self.forward.setShortcut(QKeySequence("Alt+Right"))
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        describe(self.search, "Search", "List the pages that have these words (Ctrl+F). Enter finds the next place.")
        self.no_match = label("No page has these words.", "muted")
        self.no_match.hide()
        self.list = QListWidget()
        self.list.setAccessibleName("The manual's pages")
        self.list.setFixedWidth(LIST_WIDTH)
        self.search.setMaximumWidth(self.list.width())
        self._list_pages()
        side = column(row(self.back, self.forward), self.search, self.no_match, self.list)
        self.setLayout(row(side, self.browser, margin=8, grow=self.browser))
        screen = self.screen().availableSize()
        self.resize(min(WIDTH, screen.width()), min(HEIGHT, screen.height() - 60))

        self.browser.historyChanged.connect(self._follow_browser)
        self.list.currentItemChanged.connect(self._open_item)
        self.search.textChanged.connect(self._list_pages)
        self.search.returnPressed.connect(self._find_next)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence(Qt.Key.Key_Escape), self, self.close)
        self.open(pages.CONTENTS)

    @property
    def page(self) -> str:
        return self.browser.source().fileName()

    def open(self, file: str) -> None:
        self.browser.setSource(QUrl.fromLocalFile(pages.FOLDER / file))

    def present(self, file: str | None) -> None:
        """Comes to the front. With no `file` it stays on the page that was being read."""
        if file:
            self.open(file)
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        self.browser.setFocus()

    def _list_pages(self) -> None:
        words = self.search.text()
        self.list.clear()
        if not words:
            self._add_page(pages.Page("Contents", pages.CONTENTS))
        for heading, section in pages.contents().items():
            found = [page for page in section if pages.mentions(page.file, words)]
            if found:
                self._add_heading(heading)
            for page in found:
                self._add_page(page)
        self.no_match.setVisible(self.list.count() == 0)
        self._follow_browser()

    def _add_heading(self, heading: str) -> None:
        item = QListWidgetItem(heading, self.list)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        font = item.font()
        font.setBold(True)
        item.setFont(font)

    def _add_page(self, page: pages.Page) -> None:
        item = QListWidgetItem(f"  {page.title}", self.list)
        item.setData(FILE, page.file)

    def _listed_files(self) -> list[str | None]:
        """The file of each row of the list, or None for a heading."""
        return [self.list.item(place).data(FILE) for place in range(self.list.count())]

    def _follow_browser(self) -> None:
        self.back.setEnabled(self.browser.isBackwardAvailable())
        self.forward.setEnabled(self.browser.isForwardAvailable())
        files = self._listed_files()
        self.list.setCurrentRow(files.index(self.page) if self.page in files else -1)

    def _open_item(self, item: QListWidgetItem | None) -> None:
        if item is not None and item.data(FILE) != self.page:
            self.open(item.data(FILE))
            self.browser.find(self.search.text())

    def _find_next(self) -> None:
        """Looks further down this page, then in the next page of the list, and round again."""
        words = self.search.text()
        files = [file for file in self._listed_files() if file]
        if not (words and files) or self.browser.find(words):
            return
        following = files.index(self.page) + 1 if self.page in files else 0
        self.open(files[following % len(files)])
        self.browser.moveCursor(QTextCursor.MoveOperation.Start)
        self.browser.find(words)
