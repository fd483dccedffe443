"""Assets in a browser, which has none of the desktop's decoders.

`unpacking.for_page` runs on the desktop, and gives the files for a page. There `decoders.prepare(folder)`, in
browser/page/decoders.js, makes them ready. After that they load at once, as on the desktop.
"""
