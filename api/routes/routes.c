#include "api/frame/route.h"

#define ROUTES(name) extern const Route name[];
#include "api/routes/routes.def"
#undef ROUTES

#define ROUTES(name) name,
const Route *const route_tables[] = {
#include "api/routes/routes.def"
    NULL,
};
