from django.db import models


def link(model, **options):
    return models.ForeignKey(model, models.CASCADE, **{"related_name": "+", **options})


class Named(models.Model):
    """Any status, role or type of attribute."""
    name = models.TextField()


class User(models.Model):
    username = models.TextField()


class Project(models.Model):
    pi = link(User)


class ProjectUser(models.Model):
    project = link(Project, related_name=None)
    user, role, status = link(User), link(Named), link(Named)


class Allocation(models.Model):
    project, status = link(Project), link(Named)
    start_date, end_date = models.DateField(null=True), models.DateField(null=True)

    def save(self, **options):
        super().save(**options)
        self.history.create(status=self.status, start_date=self.start_date, end_date=self.end_date)

    def get_attribute(self, name):
        found = self.allocationattribute_set.filter(allocation_attribute_type__name=name).first()
        return found and found.value

    def set_usage(self, name, value):
        AllocationAttributeUsage.objects.filter(
            attribute__allocation=self, attribute__allocation_attribute_type__name=name).update(value=value)


class History(models.Model):
    history_id = models.AutoField(primary_key=True)
    history_date = models.DateTimeField(auto_now_add=True)
    allocation, status = link(Allocation, related_name="history"), link(Named)
    start_date, end_date = models.DateField(null=True), models.DateField(null=True)


class AllocationUser(models.Model):
    allocation = link(Allocation, related_name=None)
    user, status = link(User), link(Named)


class AllocationAttribute(models.Model):
    allocation = link(Allocation, related_name=None)
    allocation_attribute_type = link(Named)
    value = models.TextField()


class AllocationAttributeUsage(models.Model):
    attribute = models.OneToOneField(AllocationAttribute, models.CASCADE)
    value = models.FloatField(default=0)
