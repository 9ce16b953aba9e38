// A pipe of diameter 1. It runs along +x from the origin, turns left through a right angle at
// radius 1.5, and ends along +y at (2.5, 2.5, 0).
SetFactory("OpenCASCADE");
Mesh.MeshSizeMin = 0.145;
Mesh.MeshSizeMax = 0.145;

Disk(1) = {0, 0, 0, 0.5};
Rotate {{0, 1, 0}, {0, 0, 0}, Pi / 2} { Surface{1}; }
entry[] = Extrude {1, 0, 0} { Surface{1}; };
turn[] = Extrude {{0, 0, 1}, {1, 1.5, 0}, Pi / 2} { Surface{entry[0]}; };
leave[] = Extrude {0, 1, 0} { Surface{turn[0]}; };

Physical Surface("inlet", 1) = {1};
Physical Surface("outlet", 2) = {leave[0]};
Physical Surface("walls", 3) = {entry[2], turn[2], leave[2]};
Physical Volume("fluid", 4) = {entry[1], turn[1], leave[1]};
