"""Tables as people save them. One module a format; `formats` picks among them."""
