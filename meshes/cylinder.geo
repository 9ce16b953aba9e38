// Schäfer and Turek's channel, 2.2 by 0.41, with a cylinder of diameter 0.1 at (0.2, 0.2).
coarse = 0.038;
fine = 0.009;

Point(1) = {0, 0, 0, 0.7 * coarse};
Point(2) = {2.2, 0, 0, coarse};
Point(3) = {2.2, 0.41, 0, coarse};
Point(4) = {0, 0.41, 0, 0.7 * coarse};
Line(1) = {1, 2};
Line(2) = {2, 3};
Line(3) = {3, 4};
Line(4) = {4, 1};

Point(5) = {0.2, 0.2, 0, fine};
Point(6) = {0.25, 0.2, 0, fine};
Point(7) = {0.2, 0.25, 0, fine};
Point(8) = {0.15, 0.2, 0, fine};
Point(9) = {0.2, 0.15, 0, fine};
Circle(5) = {6, 5, 7};
Circle(6) = {7, 5, 8};
Circle(7) = {8, 5, 9};
Circle(8) = {9, 5, 6};

Curve Loop(1) = {1:4};
Curve Loop(2) = {5:8};
Plane Surface(1) = {1, 2};

Physical Curve("inlet", 1) = {4};
Physical Curve("outlet", 2) = {2};
Physical Curve("walls", 3) = {1, 3};
Physical Curve("cylinder", 4) = {5:8};
Physical Surface("fluid", 5) = {1};
