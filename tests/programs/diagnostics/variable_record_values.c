void take();

void pass(int n)
{
    struct { char text[n]; } s = {};
    take(s); // error: can be assigned, but not passed
}
