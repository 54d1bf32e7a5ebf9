int never_given(int count; char text[count]); // error: only a forward declaration
int differs(int count; char text[count], long count); // error: conflicting types
