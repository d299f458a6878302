/* Leads RTLD_DEEPBIND plug-ins, which pass over our exports, to the hooks all the same. */
#ifndef REDSPY_ENTRY_DEEPBIND_H
#define REDSPY_ENTRY_DEEPBIND_H

/* In the session of start-up, once all that we forward to has been looked up. */
void deepbind_start(void);

#endif
