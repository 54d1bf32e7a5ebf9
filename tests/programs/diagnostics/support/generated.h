#line 2 "grammar.y"
