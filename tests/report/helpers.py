"""A report as the text that it holds."""

import base64
import html
import re


def text_of(page):
    """The words of the page and of its pictures, with one space between them."""
    pictures = [base64.b64decode(code).decode() for code in re.findall(r'svg\+xml;base64,([^"]+)', page)]
    bare = re.sub(r"<(style|script)\b.*?</\1>|<[^>]*>", " ", "".join([page, *pictures]), flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())


def section(page, name):
    return text_of(page.split(f'<section id="{name}">')[1].split("</section>")[0])
